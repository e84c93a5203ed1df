"""What proximities show: outliers, class prototypes and a map of the rows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarerf._util.checks import whole_number
from flarerf.errors import InputError
from flarerf.forest.model import Forest
from flarerf.forest.predictors import as_predictors
from flarerf.forest.response import Response, encode_response
from flarerf.r.arithmetic import r_median, r_row_sums
from flarerf.r.stream import RRandom, as_stream
from flarerf.r.ties import max_col

_MAD_TO_SD = 1.4826
_BLOCK_CELLS = 1 << 16


def outlier(x: Any, cls: Any = None) -> NDArray[np.float64]:
    """How far each row lies from the others of its class, in robust standard deviations.

    `x` is a forest with proximities, or a proximity matrix whose rows have the classes `cls`.
    """
    if isinstance(x, Forest) and cls is None:
        if x.task == "regression":
            raise InputError("a regression forest has no classes: pass its proximity, or classes as cls")
        cls = x.out_of_bag.truth
    proximity = _as_proximity(x)
    codes = np.zeros(len(proximity)) if cls is None else _labels(cls, "cls", len(proximity)).values
    scores = np.empty(len(proximity))
    for code in np.unique(codes):
        rows = np.flatnonzero(codes == code)
        sums = [r_row_sums(proximity[rows[part]].take(rows, axis=1) ** 2) for part in _blocks(len(rows))]
        closeness = np.concatenate(sums)
        distance = len(proximity) / np.where(closeness == 0, 1, closeness)
        distance -= r_median(distance)
        with np.errstate(divide="ignore", invalid="ignore"):
            scores[rows] = distance / (_MAD_TO_SD * r_median(np.abs(distance)))
    return scores


def class_center(
    x: Any, label: Any, prox: Any, n_nbr: int | None = None, *, seed: int | RRandom | None = None
) -> pd.DataFrame:
    """A prototype of each class: the medians, or commonest levels, of its most tightly packed rows.

    The row with the most of a class among its `n_nbr` nearest is found, and those of that class are
    summarised. By default `n_nbr` is one less than the smallest class. Ties between rows draw from `seed`:
    by default from where the fit left its stream if `prox` is a forest, and else from seed 1.
    """
    table, proximity = as_predictors(x), _as_proximity(prox)
    if len(table) != len(proximity):
        raise InputError(f"x has {len(table)} rows, but the proximities are of {len(proximity)}")
    labels = _labels(label, "label", len(table))
    order = pd.unique(labels.values)  # R goes through the classes as they first appear
    members = (labels.values[:, None] == order).astype(np.float32)
    n_nbr = whole_number(
        "n_nbr", max(members.sum(axis=0).min() - 1, 1) if n_nbr is None else n_nbr, highest=len(table)
    )
    if seed is None:
        seed = prox.stream if isinstance(prox, Forest) else 1
    counts = np.vstack([_nearest(proximity[part], n_nbr) @ members for part in _blocks(len(table))])
    central_rows = max_col(counts.T, as_stream(seed))
    groups = _nearest(proximity[central_rows], n_nbr) & (members.T > 0)

    centres: dict[int, Any] = {}
    for position, column in enumerate(table.cells.T):
        if factor := table.schema.factors.get(position):
            codes = [np.bincount(column[group].astype(int), minlength=1).argmax() - 1 for group in groups]
            centres[position] = pd.Categorical.from_codes(np.array(codes), factor.levels, factor.ordered)
        else:
            centres[position] = [r_median(column[group]) for group in groups]
    return pd.DataFrame(centres, np.asarray(labels.classes)[order]).set_axis(
        table.schema.names.copy(), axis=1
    )


def mds(x: Any, k: int = 2) -> pd.DataFrame:
    """Classical scaling of 1 - proximity, as R's `cmdscale`. Each axis may come out mirrored."""
    proximity = _as_proximity(x)
    k = whole_number("k", k, highest=len(proximity) - 1)
    products = (1 - proximity) ** 2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    products *= -0.5
    values, vectors = _largest_eigenpairs(products, k)
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(k)])
    return pd.DataFrame(vectors * np.sqrt(values.clip(0)), columns=[f"Dim {at + 1}" for at in range(k)])


def _largest_eigenpairs(matrix: NDArray[Any], k: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Block Lanczos, since a few axes of a large matrix do not need its whole decomposition."""
    rows, width = len(matrix), k + 4
    block = RRandom(1).runif(rows * width).reshape(rows, width) - 0.5
    basis = images = np.empty((rows, 0))
    while basis.shape[1] < min(rows // 4 - width, 100 * width):
        for _ in range(2):  # once leaves too much rounding error
            block = np.linalg.qr(block - basis @ (basis.T @ block)).Q
        basis, block = np.hstack([basis, block]), matrix @ block
        images = np.hstack([images, block])
        values, mixes = np.linalg.eigh(basis.T @ images)
        values, mixes = values[: -k - 1 : -1], mixes[:, : -k - 1 : -1]
        if np.abs(images @ mixes - basis @ mixes * values).max() <= 1e-13 * values[0]:
            return values, basis @ mixes
    values, vectors = np.linalg.eigh(matrix)
    return values[: -k - 1 : -1], vectors[:, : -k - 1 : -1]


def _as_proximity(x: Any) -> NDArray[np.float64]:
    if isinstance(x, Forest):
        if x.proximity is None:
            raise InputError("this forest has no proximities: grow it with proximity=True")
        return x.proximity
    matrix = np.asarray(x)
    if not (matrix.ndim == 2 and 0 < len(matrix) == matrix.shape[1] and matrix.dtype.kind in "biuf"):
        raise InputError(f"proximities must be a square matrix of numbers, not of shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise InputError("proximities must be finite")
    return matrix.astype(np.float64, copy=False)


def _labels(values: Any, name: str, rows: int) -> Response:
    labels = encode_response(values, "classification", name)
    if len(labels) != rows:
        raise InputError(f"{name} has {len(labels)} values, but the proximities are of {rows} rows")
    return labels


def _blocks(rows: int) -> list[slice]:
    step = max(8, _BLOCK_CELLS // rows)
    return [slice(start, start + step) for start in range(0, rows, step)]


def _nearest(proximity: NDArray[np.float64], count: int) -> NDArray[np.bool_]:
    """Marks the `count` largest in each row; among equals, the first."""
    edge = np.sort(proximity, axis=1)[:, [-count]]
    inside, on_edge = proximity > edge, proximity == edge
    room = count - inside.sum(axis=1, keepdims=True)
    return inside | (on_edge & (on_edge.cumsum(axis=1, dtype=np.int32) <= room))
