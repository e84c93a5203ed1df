"""A figure for each experiment that the paper did not run."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from flarerf.paper.drawing import CLASS_COLOURS, CLASS_MARKERS, class_label, new_figure
from flarerf.paper.extension_tables import MEAN, MODELS, PREDICTORS, SEARCHED
from flarerf.paper.findings import SCORED, Findings
from flarerf.paper.study import FOLD_KINDS
from flarerf.reporting.plots import ACCENT, GREY, INK

_COLOURS = (ACCENT, "#d9822b", GREY)
_MARKERS = "osD"


def _class_ticks(axes: Axes, classes: pd.Series) -> None:
    axes.set_xticks(range(len(classes)), list(map(class_label, classes)))
    axes.set_xlim(-0.6, len(classes) - 0.4)
    axes.grid(axis="y")


def _finish(figure: Figure, first: Axes) -> Figure:
    first.set(ylabel="True skill statistic", ylim=(min(0, first.get_ylim()[0]), None))
    figure.legend(*first.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _grouped(findings: Findings) -> Figure:
    figure = new_figure(findings.study.samples, 3.1)
    parts = dict(list(findings.beyond["grouped"].groupby("experiment", sort=False)))
    panels = figure.subplots(1, len(parts), sharey=True, width_ratios=[len(rows) for rows in parts.values()])
    for axes, (experiment, rows) in zip(panels, parts.items(), strict=True):
        places = np.arange(len(rows))
        axes.bar(
            places - 0.17, rows["random_folds"], 0.32, color="#b9bfc8", label="Random folds, as in the paper"
        )
        axes.bar(places + 0.17, rows["tss"], 0.32, color=ACCENT, label=f"{FOLD_KINDS['grouped']} ± SD")
        axes.errorbar(places + 0.17, rows["tss"], rows["sd"], fmt="none", color=INK, lw=1)
        axes.set_title(SCORED[str(experiment)])
        _class_ticks(axes, rows["class"])
    return _finish(figure, panels[0])


def _comparison(findings: Findings, name: str) -> Figure:
    figure, table = new_figure(findings.study.samples, 3.2), findings.beyond[name]
    panels = figure.subplots(1, len(findings.study.fold_kinds), sharey=True, squeeze=False)[0]
    for axes, folds in zip(panels, findings.study.fold_kinds, strict=True):
        models = table[table["folds"] == folds].groupby("model", sort=False)
        for at, (model, rows) in enumerate(models):
            places = np.arange(len(rows)) + 0.2 * (at - (len(models) - 1) / 2)
            look = {"fmt": _MARKERS[at], "color": _COLOURS[at], "label": MODELS[str(model)]}
            axes.errorbar(places, rows["tss"], rows["sd"], ms=4.5, **look)
        axes.set_title(FOLD_KINDS[folds])
        _class_ticks(axes, rows["class"])
    return _finish(figure, panels[0])


def _parameters(findings: Findings) -> Figure:
    samples = findings.study.samples
    figure = new_figure(samples, 4.4)
    titles = {"tss": "(a) TSS of the parameter alone", "importance": "(b) Recall lost when it is shuffled"}
    for axes, (measure, title) in zip(figure.subplots(1, 2, sharey=True), titles.items(), strict=True):
        cells = findings.beyond["parameters"][measure].to_numpy().reshape(-1, samples.x.shape[1]).T
        shades = cells.clip(0) / max(cells.max(), 1e-9)
        axes.pcolormesh(shades, cmap="Blues", vmin=0, vmax=1.15, edgecolors="white", linewidth=1)
        for (row, column), value in np.ndenumerate(cells):
            best = row == cells[:, column].argmax()
            axes.text(
                column + 0.5,
                row + 0.5,
                f"{value:z.3f}",
                ha="center",
                va="center",
                color="white" if shades[row, column] > 0.65 else INK,
                weight="bold" if best else "normal",
                bbox={"fill": False, "edgecolor": _COLOURS[1], "lw": 1.5, "pad": 2.5} if best else None,
            )
        axes.set_xticks(np.arange(cells.shape[1]) + 0.5, samples.y.categories)
        axes.set_yticks(np.arange(len(cells)) + 0.5, samples.x.columns)
        axes.set(title=title, ylim=(len(cells), 0), frame_on=False)
        axes.tick_params(length=0)
    return figure


def _flare_index(findings: Findings) -> Figure:
    samples, table = findings.study.samples, findings.beyond["flare_index_predictions"]
    figure, letters = new_figure(samples, 3.7), samples.y[table["sample"].to_numpy() - 1]
    ends = 10 ** np.array([table["observed"].min(), table["observed"].max()])
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    for axes, model in zip(panels, ("persistence", "forest", "forest_history"), strict=True):
        axes.loglog(ends, ends, color=GREY, lw=1)
        for letter in samples.y.categories:
            points = 10 ** table.loc[letters == letter, ["observed", model]].to_numpy().T
            look = {"color": CLASS_COLOURS[letter], "label": f"Class {letter}"}
            axes.plot(*points, CLASS_MARKERS[letter], ms=3.2, mew=0, alpha=0.65, **look)
        axes.set(title=MODELS[model], xlabel="Flare index of the day")
    panels[0].set_ylabel("Predicted")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, markerscale=2)
    return figure


def _nested(findings: Findings) -> Figure:
    figure, table = new_figure(findings.study.samples, 3.5), findings.beyond["nested"]
    panels = figure.subplots(1, len(findings.study.fold_kinds), sharex=True, sharey=True, squeeze=False)[0]
    for axes, folds in zip(panels, findings.study.fold_kinds, strict=True):
        means = table[(table["folds"] == folds) & (table["class"] == MEAN)]
        for at, (predictors, rows) in enumerate(means.groupby("predictors", sort=False)):
            places = np.arange(len(rows)) + 0.24 * at - 0.12
            label = PREDICTORS[str(predictors)]
            axes.plot(rows["tss"], places, _MARKERS[at], ms=5, color=_COLOURS[at], label=label)
            axes.hlines(places, rows["low"], rows["high"], color=_COLOURS[at])
        axes.axhspan(-0.5, 0.5, color="#e9f2f8", zorder=0)
        axes.set_yticks(range(len(SEARCHED)), list(SEARCHED.values()))
        axes.set(title=FOLD_KINDS[folds], xlabel="Mean TSS", ylim=(len(SEARCHED) - 0.5, -0.5))
        axes.grid(axis="x")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


# Each is drawn if the table of the same name is there.
EXTENSION_FIGURES: dict[str, Callable[[Findings], Figure]] = {
    "grouped": _grouped,
    "extra_trees": lambda findings: _comparison(findings, "extra_trees"),
    "parameters": _parameters,
    "history": lambda findings: _comparison(findings, "history"),
    "flare_index": _flare_index,
    "nested": _nested,
}
