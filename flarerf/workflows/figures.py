"""The plots of the `evaluate` report, as SVG, so that the browser's fonts draw users' labels."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from flarerf._util.text import count, printable
from flarerf.evaluation.probabilities import plot_reliability
from flarerf.reporting.plots import ACCENT, GREY, INK, as_svg, plot_style
from flarerf.workflows.assessment import Assessment
from flarerf.workflows.scoring import SCORE_NAMES

_MOST_CLASSES_DRAWN = 20
_MOST_BARS = 20
_MOST_CURVES = 20
_MOST_RELIABILITY_CURVES = 6
_MOST_POINTS = 2000
_LABEL_LENGTH = 24


def draw_figures(assessment: Assessment) -> dict[str, bytes]:
    """Each figure that suits the data, under its caption."""
    classes, grown = assessment.dataset.y.classes, not assessment.importance.empty
    suits = {
        _scatter: classes is None,
        _confusion: classes is not None and len(classes) <= _MOST_CLASSES_DRAWN,
        _reliability: classes is not None,
        _folds: True,
        _importance: grown,
        _curves: grown,
    }
    with plot_style():
        return {_CAPTIONS[plot]: _svg(plot, assessment) for plot in suits if suits[plot]}


def _svg(plot: Callable[[Axes, Assessment], None], assessment: Assessment) -> bytes:
    figure = Figure(figsize=(4.8, 3.9))
    plot(figure.subplots(), assessment)
    return as_svg(figure)


def _ticks(labels: Iterable[Any]) -> list[str]:
    return [
        text if len(text) <= _LABEL_LENGTH else f"{text[: _LABEL_LENGTH - 1]}…"
        for text in map(printable, labels)
    ]


def _confusion(axes: Axes, assessment: Assessment) -> None:
    counts, names = assessment.confusion, _ticks(assessment.by_class.index)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), value in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.55 else INK
        size = min(9, 60 / len(names))
        axes.text(column + 0.5, row + 0.5, count(value), ha="center", va="center", color=colour, size=size)
    middles = np.arange(len(names)) + 0.5
    axes.set_xticks(middles, names, rotation=90 if len(names) * max(map(len, names)) > 40 else 0)
    axes.set_yticks(middles, names)
    axes.set(xlabel="Predicted", ylabel="Observed", ylim=(len(names), 0))


def _reliability(axes: Axes, assessment: Assessment) -> None:
    answers, names = assessment.answers[0], _ticks(assessment.by_class.index)
    events = answers.observed[:, None] == np.arange(len(names))
    if assessment.event:
        answers = assessment.event_answers[0]
        plot_reliability(answers.observed, answers.shares[:, 1], ax=axes, color=ACCENT)
        axes.legend(axes.lines[1:], _ticks([f"At least {assessment.event.label}"]))
    elif len(names) > _MOST_RELIABILITY_CURVES:
        plot_reliability(events.ravel(), answers.shares.ravel(), ax=axes, color=ACCENT)
    else:
        drawn = range(len(names) == 2, len(names))  # With two classes, one curve mirrors the other.
        for at in drawn:
            plot_reliability(events[:, at], answers.shares[:, at], ax=axes)
        axes.legend(axes.lines[1:], names[drawn.start :])
    axes.set(xlabel="Share of the votes")


def _scatter(axes: Axes, assessment: Assessment) -> None:
    observed, predicted = assessment.answers[0].observed, assessment.answers[0].predicted
    step = -(-len(observed) // _MOST_POINTS)
    ends = [observed.min(), observed.max()]
    axes.plot(ends, ends, color=GREY, linewidth=1)
    axes.plot(
        observed[::step], predicted[::step], "o", color=ACCENT, markersize=3, alpha=0.5, markeredgewidth=0
    )
    axes.set(xlabel="Observed", ylabel="Predicted")


def _folds(axes: Axes, assessment: Assessment) -> None:
    name, outcomes = assessment.scores.index[0], assessment.outcomes[:_MOST_POINTS]
    errors = [outcome.predicted - assessment.dataset.y.values[outcome.split.test] for outcome in outcomes]
    scores = [np.mean(own == 0) if name == "accuracy" else np.sqrt(np.mean(own**2)) for own in errors]
    axes.plot([outcome.split.fold + 1 for outcome in outcomes], scores, "o", color=ACCENT, markersize=4)
    axes.axhline(assessment.scores["mean"].iloc[0], color=ACCENT, linewidth=1, label="All folds")
    axes.axhline(assessment.scores["baseline"].iloc[0], color=GREY, linestyle="--", label="Baseline")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Fold", ylabel=SCORE_NAMES[name])
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)


def _importance(axes: Axes, assessment: Assessment) -> None:
    top = assessment.importance.iloc[:_MOST_BARS, 0][::-1]
    axes.barh(range(len(top)), top, color=ACCENT, tick_label=_ticks(top.index))
    axes.set(xlabel=top.name)


def _curves(axes: Axes, assessment: Assessment) -> None:
    curves = [outcome.error_curve for outcome in assessment.outcomes if outcome.error_curve is not None]
    trees = np.unique(np.linspace(1, len(curves[0]), 400).astype(int))
    errors = np.array([curve[trees - 1] for curve in curves])
    axes.plot(trees, errors[:_MOST_CURVES].T, color=GREY, linewidth=0.5, alpha=0.5)
    axes.plot(trees, errors.mean(axis=0), color=ACCENT)
    regression = assessment.dataset.y.classes is None
    axes.set(xlabel="Trees", ylabel="Mean squared error" if regression else "Error rate")


_CAPTIONS = {
    _scatter: f"Predicted against observed values, for at most {_MOST_POINTS:,} rows of the first repeat.",
    _confusion: "Test rows by observed and predicted class. The shade is the share of the observed class.",
    _reliability: "Reliability in the first repeat. On the diagonal, a share of the votes can be read as a "
    "probability. Larger dots hold more rows.",
    _folds: "The score of each fold. Small folds scatter widely.",
    _importance: "The most important predictors, averaged over the forests.",
    _curves: "Out-of-bag error as the forests grew. If it is still falling at the right, use more trees.",
}
