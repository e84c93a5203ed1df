"""The paper's Figures 1 and 2, and a chart of every TSS beside the paper's."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from flarerf.paper.drawing import CLASS_COLOURS, CLASS_MARKERS, class_label, new_figure
from flarerf.paper.findings import SCORED, Findings
from flarerf.reporting.plots import ACCENT, GREY, INK, WARNING


def tss_figure(findings: Findings) -> Figure:
    """Each experiment's TSS by class, with the spread between runs."""
    samples = findings.study.samples
    figure = new_figure(samples, 3.1)
    widths = [len(findings.study.classes(experiment)) + 0.6 for experiment in SCORED]
    panels = figure.subplots(1, len(SCORED), sharey=True, width_ratios=widths)
    for axes, (experiment, title) in zip(panels, SCORED.items(), strict=True):
        tss = findings.tss[findings.tss["experiment"] == experiment]
        places = np.arange(len(tss))
        axes.errorbar(
            places, tss["mean"], tss["sd"], fmt="o", ms=5, color=ACCENT, label=f"{samples.label} ± SD"
        )
        axes.plot(places, tss["paper"], "_", ms=26, mew=1.6, color=INK, label="Paper", zorder=1)
        axes.set_xticks(places, [class_label(name) for name in tss["class"]])
        axes.set(title=title, xlim=(-0.6, len(tss) - 0.4))
        axes.grid(axis="y")
    panels[0].set(ylabel="True skill statistic", ylim=(min(0, panels[0].get_ylim()[0]), None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def samples_figure(findings: Findings) -> Figure:
    """Figure 1: when the flares began, and how the parameters grow with the class."""
    figure = new_figure(findings.study.samples, 6.2)
    times, means = figure.subplots(2)
    _start_times(times, findings)
    _class_means(means, findings)
    return figure


def importance_figure(findings: Findings) -> Figure:
    """Figure 2: Gini importance, and the cross-validation error as parameters are removed."""
    figure = new_figure(findings.study.samples, 7.2)
    (gini, fisher), (error, right) = figure.subplots(2, 2, height_ratios=[4, 3])
    _gini(gini, findings.importance, findings.study.samples.label)
    _fisher(fisher, findings.importance)

    errors = findings.rfcv.pivot(index="n_var", columns="repeat", values="error")
    mean = errors.mean(axis=1)
    error.plot(errors, ":", color=GREY, lw=0.8)[0].set_label("One iteration")
    error.plot(mean, color=WARNING, lw=2.2, label=f"Mean of {errors.shape[1]}")
    error.set(title="(c) Ten-fold cross-validation error", ylabel="Error rate")
    error.legend()
    right.plot(100 * (1 - mean), "o-", color=ACCENT, ms=4)
    right.set(title="(d) Correct classification rate", ylabel="Percent")
    for axes in (error, right):
        axes.set(xlabel="Number of parameters", xticks=errors.index)
        axes.grid(axis="y")
    return figure


def _start_times(axes: Axes, findings: Findings) -> None:
    samples = findings.study.samples
    axes.set_title("(a) Flare start times" + (" (from Table 5)" if samples.source == "simulated" else ""))
    if "start" not in samples.flares:
        axes.text(0.5, 0.5, "The table has no flare start times", ha="center", color=GREY)
        axes.set_axis_off()
        return
    for letter in samples.y.categories:
        start = samples.flares["start"][samples.y == letter]
        axes.scatter(
            start,
            start.dt.hour + start.dt.minute / 60,
            s=16,
            marker=CLASS_MARKERS[letter],
            facecolors=CLASS_COLOURS[letter] if letter == "X" else "none",
            edgecolors=CLASS_COLOURS[letter],
            linewidths=0.7,
            label=f"{letter} ({len(start)})",
        )
    axes.set(ylabel="Hour (UT)", ylim=(-0.5, 27), yticks=range(0, 25, 6))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    axes.legend(ncols=4, loc="upper center", handletextpad=0, columnspacing=1, borderaxespad=0)


def _class_means(axes: Axes, findings: Findings) -> None:
    classes, names = findings.study.classes(), findings.study.samples.x.columns
    means, sds = (
        findings.class_means[column].to_numpy().reshape(len(names), -1) for column in ("mean", "sd")
    )
    top = np.where(means[:, -1:] == 0, np.nan, means[:, -1:])
    means, sds = means / top, sds / abs(top)
    places = np.arange(len(names))[:, None] + np.linspace(-0.27, 0.27, len(classes))
    axes.plot(places.T, means.T, color=GREY, lw=0.8)
    for at, letter in enumerate(classes):
        marker, colour = CLASS_MARKERS[letter], CLASS_COLOURS[letter]
        axes.errorbar(places[:, at], means[:, at], sds[:, at], fmt=marker, color=colour, ms=4, elinewidth=0.8)
    axes.set_xticks(range(len(names)), names, fontsize=8)
    axes.set(
        title=f"(b) Mean ± SD, relative to the mean of class {classes[-1]}", xlim=(-0.5, len(names) - 0.5)
    )
    axes.grid(axis="y")


def _gini(axes: Axes, importance: pd.DataFrame, label: str) -> None:
    ranked = importance.sort_values("gini")
    axes.barh(ranked["parameter"], ranked["gini"], height=0.62, color=ACCENT, alpha=0.85, label=label)
    axes.plot(ranked["paper"], ranked["parameter"], "|", ms=12, mew=1.8, color=INK, label="Paper")
    axes.set(title="(a) Gini importance", xlabel="Mean decrease Gini")
    axes.grid(axis="x")
    axes.legend(loc="lower right")


def _fisher(axes: Axes, importance: pd.DataFrame) -> None:
    gini, fisher = importance["gini"], importance["fisher_score"]
    ends = np.array([gini.min(), gini.max()])
    axes.plot(ends, np.polyval(np.polyfit(gini, fisher, 1), ends), "--", color=GREY, lw=1)
    axes.plot(gini, fisher, "o", ms=4.5, color=ACCENT)
    for name, x, y in zip(importance["parameter"], gini, fisher, strict=True):
        crowded = ((gini - x).between(0, 0.2 * np.ptp(ends), "right") & ((fisher - y).abs() < 120)).any()
        offset, side = ((-5, 0), "right") if crowded else ((5, 0), "left")
        axes.annotate(name, (x, y), offset, textcoords="offset points", ha=side, va="center", fontsize=7)
    axes.margins(0.18, 0.06)
    axes.set(
        title=f"(b) Against the Fisher score: r = {gini.corr(fisher):.2f}",
        xlabel="Mean decrease Gini",
        ylabel="Fisher score (not checked against its source)",
    )
