"""R's `model.matrix`: factors become 0/1 columns or polynomial contrasts, and interactions products."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flarerf._util.checks import MAX_COLUMNS, require_memory
from flarerf.errors import InputError
from flarerf.r.arithmetic import r_sum

_MOST_POLYNOMIAL_LEVELS = 95  # as in R


@dataclass(frozen=True)
class Coding:
    """What one variable contributes to a column."""

    variable: int  # its position among the variables
    by_level: tuple[float, ...] | None = None  # a factor's value at each level; None for a number


@dataclass(frozen=True)
class MatrixColumn:
    """The product of its codings, less `centre`, over `scale`."""

    codings: tuple[Coding, ...]
    centre: float = 0.0
    scale: float = 1.0


@dataclass(frozen=True)
class Variable:
    name: str  # as R prints it in a formula
    levels: tuple[str, ...] | None = None  # None for a number
    ordered: bool = False


def matrix_columns(
    variables: Sequence[Variable], terms: Sequence[Sequence[int]], intercept: bool = True
) -> list[tuple[str, MatrixColumn]]:
    """The named columns for these terms, without the intercept's. A term lists positions in `variables`."""
    columns: list[tuple[str, MatrixColumn]] = []
    earlier: list[set[int]] = []
    for term in terms:
        choices = []
        for position in term:
            # A factor gives up a column only where the intercept or an earlier term stands in for it.
            rest = set(term) - {position}
            contrasts = not rest or any(rest <= other for other in earlier)
            if not intercept and variables[position].levels is not None:
                contrasts, intercept = False, True
            choices.append(_codings(position, variables[position], contrasts))
        if len(columns) + math.prod(map(len, choices)) > MAX_COLUMNS:
            raise InputError(f"the model matrix would have more than {MAX_COLUMNS:,} columns")
        for combination in itertools.product(*reversed(choices)):  # the first variable varies fastest
            names, codings = zip(*reversed(combination), strict=True)
            columns.append((":".join(names), MatrixColumn(codings)))
        earlier.append(set(term))
    return columns


def expand(cells: NDArray[np.float64], columns: Sequence[MatrixColumn]) -> NDArray[np.float64]:
    """`cells` holds the variables, with factors as codes from 1. A missing value stays missing."""
    require_memory(f"{len(columns):,} dummy columns of {len(cells):,} rows", 8 * len(cells) * len(columns))
    matrix = np.ones((len(columns), len(cells)))
    for values, column in zip(matrix, columns, strict=True):
        for coding in column.codings:
            part = cells[:, coding.variable]
            if coding.by_level is not None:
                part = np.array([np.nan, *coding.by_level])[np.fmax(part, 0).astype(np.intp)]
            values *= part
        values -= column.centre
        values /= column.scale
    return np.ascontiguousarray(matrix.T)


def _codings(position: int, variable: Variable, contrasts: bool) -> list[tuple[str, Coding]]:
    if variable.levels is None:
        return [(variable.name, Coding(position))]
    count = len(variable.levels)
    if count < 2:
        raise InputError(f"the factor {variable.name} has only one level, so it has no dummy columns")
    require_memory(f"the dummy columns of the {count:,} levels of {variable.name}", 40 * count * count)
    if contrasts and variable.ordered:
        if count > _MOST_POLYNOMIAL_LEVELS:
            raise InputError(
                f"the ordered factor {variable.name} has too many levels for polynomial contrasts"
            )
        suffixes: Sequence[str] = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, count))][
            : count - 1
        ]
        values = polynomial_contrasts(count)
    else:
        suffixes, values = variable.levels[contrasts:], np.eye(count)[contrasts:]
    return [
        (variable.name + suffix, Coding(position, tuple(row)))
        for suffix, row in zip(suffixes, values.tolist(), strict=True)
    ]


def polynomial_contrasts(count: int) -> NDArray[np.float64]:
    """Degrees by levels: the orthonormal polynomials of R's `contr.poly`.

    Trees split between values that differ only by rounding, so the last bits matter. This is Householder's
    QR of the powers with plain sums in order, which gives the bits of R with OpenBLAS up to 15 levels.
    """
    powers = np.array([[(at - (count - 1) / 2) ** degree for at in range(count)] for degree in range(count)])
    reflectors = []
    for at, column in enumerate(powers[:-1]):
        norm = math.copysign(math.hypot(*column[at:]), column[at] or 1)
        reflectors.append(column[at:] * (1 / norm))
        reflectors[-1][0] += 1
        column[at] = -norm
        _reflect(powers[at + 1 :], reflectors[-1:])
    polynomials = np.diag(powers.diagonal())[1:]
    _reflect(polynomials, reversed(reflectors))
    return np.array([row / math.sqrt(r_sum(row * row)) for row in polynomials])


def _reflect(vectors: NDArray[np.float64], reflectors: Iterable[NDArray[np.float64]]) -> None:
    for reflector in reflectors:
        tails = vectors[:, -len(reflector) :]
        tails -= np.cumsum(tails * reflector, axis=1)[:, -1:] / reflector[0] * reflector
