"""randomForest's plots. Each draws on the axis `ax`, or on a new figure's, and returns it."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from flarerf._util.checks import flag, whole_number
from flarerf.errors import InputError
from flarerf.forest.model import Forest
from flarerf.forest.response import encode_response
from flarerf.forest.tools.dependence import partial_dependence
from flarerf.forest.tools.inspection import margin
from flarerf.forest.tools.neighbours import mds


def plot_error(forest: Forest, *, ax: Axes | None = None) -> Axes:
    """The out-of-bag error after each tree, overall and by class, and dashed the test set's."""
    if forest.out_of_bag.errors is None:
        raise InputError("an unsupervised or combined forest has no error curve")
    ax, lines, labels = axis_or_new(ax), [], []
    for tally, style in [(forest.out_of_bag, "-"), (forest.test, "--")]:
        if tally is None or tally.errors is None:
            continue
        classes = [] if forest.classes is None else forest.classes.tolist()
        labels += [tally.name, *(f"{tally.name}, {label}" for label in classes)]
        for at, curve in enumerate(tally.errors.T):
            colour = f"C{at - 1}" if at else "black"
            lines += ax.plot(np.arange(1, len(curve) + 1), curve, style, color=colour, lw=1 if at else 1.6)
    ax.set(xlabel="Trees", ylabel="Mean squared error" if forest.classes is None else "Error rate")
    ax.legend(lines, map(_plain, labels))
    return ax


def plot_importance(
    forest: Forest,
    *,
    type: int | None = None,
    which_class: Any = None,
    scale: bool = True,
    sort: bool = True,
    n_var: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """A dot chart of one measure: by default permutation importance if the forest has it, else impurity."""
    if type is None:
        type = 2 if forest.importances.drops is None and which_class is None else 1
    values = forest.importance(type=type, which_class=which_class, scale=scale).iloc[:, 0]
    if flag("sort", sort):
        values = values.sort_values(ascending=False, kind="stable").iloc[: whole_number("n_var", n_var)]
    ax, places = axis_or_new(ax), np.arange(len(values))[::-1]
    ax.plot(values.to_numpy(), places, "o")
    ax.set_yticks(places, [_plain(name) for name in values.index])
    ax.grid(axis="y", linestyle=":")
    ax.set_xlabel(_plain(values.name))
    return ax


def plot_margin(x: Forest | pd.Series, *, sort: bool = True, ax: Axes | None = None) -> Axes:
    """A forest's margins, or those from `margin`, coloured by true class."""
    margins = x if isinstance(x, pd.Series) else margin(x)
    if flag("sort", sort):
        margins = margins.sort_values(kind="stable")
    ax = _scatter_by_class(ax, np.arange(len(margins)), margins.to_numpy(), pd.Series(margins.index))
    ax.axhline(0, color="grey", lw=0.8)
    ax.set(xlabel="Row, by margin" if sort else "Row", ylabel="Margin")
    return ax


def plot_partial_dependence(
    forest: Forest,
    pred_data: Any,
    x_var: Hashable,
    which_class: Any = None,
    *,
    rug: bool = True,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """`partial_dependence`, with its `options`: bars for a factor, else a line over a rug of deciles."""
    values = partial_dependence(forest, pred_data, x_var, which_class, **options)
    position = forest.schema.names.tolist().index(x_var)
    ax, factor = axis_or_new(ax), forest.schema.factors.get(position)
    if factor and not factor.ordered:
        ax.bar(
            np.arange(len(values)), values.to_numpy(), tick_label=[_plain(level) for level in values.index]
        )
    else:
        (line,) = ax.plot(values.index.to_numpy(), values.to_numpy())
        if flag("rug", rug):
            deciles = np.quantile(forest.schema.encode(pred_data)[:, position], np.arange(1, 10) / 10)
            ax.vlines(deciles, 0, 0.03, color=line.get_color(), transform=ax.get_xaxis_transform())
    measure = "Mean prediction"
    if forest.classes is not None:
        measure = (
            f"Centred log share of votes for {forest.classes[0] if which_class is None else which_class}"
        )
    ax.set(xlabel=_plain(x_var), ylabel=_plain(measure), title=_plain(f"Partial dependence on {x_var}"))
    return ax


def plot_mds(forest: Forest, fac: Any = None, *, ax: Axes | None = None) -> Axes:
    """The first two axes of `mds`, coloured by the labels `fac`: by default the training classes."""
    points = mds(forest).to_numpy()
    if fac is None and forest.task == "classification":
        fac = forest.out_of_bag.truth
    ax = _scatter_by_class(ax, points[:, 0], points[:, 1], fac)
    ax.set(xlabel="Dim 1", ylabel="Dim 2")
    ax.set_aspect("equal", adjustable="datalim")
    return ax


def axis_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _plain(label: object) -> str:
    """Between dollar signs, matplotlib would read a name as mathematics."""
    return str(label).replace("$", r"\$")


def _scatter_by_class(ax: Axes | None, across: Any, up: Any, labels: Any) -> Axes:
    groups = None if labels is None else encode_response(labels, "classification", "fac")
    if groups is not None and len(groups) != len(up):
        raise InputError(f"fac has {len(groups)} values, but the forest has {len(up)} rows")
    ax = axis_or_new(ax)
    if groups is None or groups.classes is None:
        ax.scatter(across, up, s=12)
        return ax
    members = [groups.values == code for code in range(len(groups.classes))]
    ax.legend([ax.scatter(across[rows], up[rows], s=12) for rows in members], map(_plain, groups.classes))
    return ax
