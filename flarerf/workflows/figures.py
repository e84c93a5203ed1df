"""The plots of the `evaluate` report, as SVG, so that the browser's fonts draw users' labels."""

import io
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from flarerf.evaluation.probabilities import plot_reliability
from flarerf.paper.drawing import GREY, INK, OURS, STYLE
from flarerf.workflows.assessment import Assessment
from flarerf.workflows.scoring import SCORE_NAMES
from flarerf.workflows.wording import count, shown

MOST_CLASSES_DRAWN = 20
_MOST_BARS = 20
_MOST_CURVES = 20
_MOST_RELIABILITY_CURVES = 6
_MOST_POINTS = 2000
_LABEL_LENGTH = 24
_TEXT_STAYS_TEXT = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "",
}


def draw_figures(assessment: Assessment) -> dict[str, bytes]:
    """Each figure under its caption."""
    classes = assessment.training.y.classes
    plots: dict[str, Callable[[Axes, Assessment], None]] = {}
    if classes is None:
        plots[
            f"Predicted against observed values, for at most {_MOST_POINTS:,} rows of the first repeat."
        ] = _scatter
    elif len(classes) <= MOST_CLASSES_DRAWN:
        plots["Test rows by observed and predicted class. The shade is the share of the observed class."] = (
            _confusion
        )
    if classes is not None:
        plots[
            "Reliability in the first repeat. On the diagonal, a share of the votes can be read as a chance. "
            "Larger dots hold more rows."
        ] = _reliability
    plots["The score of each fold. Small folds scatter widely."] = _folds
    if not assessment.importance.empty:
        plots["The most important predictors, averaged over the forests."] = _importance
        plots[
            "Out-of-bag error as the forests grew. If it is still falling at the right, use more trees."
        ] = _curves
    with rc_context(STYLE | _TEXT_STAYS_TEXT), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        return {caption: _svg(plot, assessment) for caption, plot in plots.items()}


def _svg(plot: Callable[[Axes, Assessment], None], assessment: Assessment) -> bytes:
    figure, image = Figure(figsize=(4.8, 3.9), layout="constrained"), io.BytesIO()
    plot(figure.subplots(), assessment)
    figure.savefig(image, format="svg", metadata={"Date": None})
    return image.getvalue()


def _ticks(labels: Iterable[Any]) -> list[str]:
    return [
        text if len(text) <= _LABEL_LENGTH else f"{text[: _LABEL_LENGTH - 1]}…" for text in map(shown, labels)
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
    if len(names) > _MOST_RELIABILITY_CURVES:
        plot_reliability(answers.events.ravel(), answers.shares.ravel(), ax=axes, color=OURS)
    else:
        drawn = range(len(names) == 2, len(names))  # of two classes, one's curve mirrors the other's
        for at in drawn:
            plot_reliability(answers.events[:, at], answers.shares[:, at], ax=axes)
        axes.legend(axes.lines[1:], names[drawn.start :])
    axes.set(xlabel="Share of the votes")


def _scatter(axes: Axes, assessment: Assessment) -> None:
    observed, predicted = assessment.answers[0].observed, assessment.answers[0].predicted
    step = -(-len(observed) // _MOST_POINTS)
    ends = [observed.min(), observed.max()]
    axes.plot(ends, ends, color=GREY, linewidth=1)
    axes.plot(
        observed[::step], predicted[::step], "o", color=OURS, markersize=3, alpha=0.5, markeredgewidth=0
    )
    axes.set(xlabel="Observed", ylabel="Predicted")


def _folds(axes: Axes, assessment: Assessment) -> None:
    name, outcomes = assessment.scores.index[0], assessment.outcomes[:_MOST_POINTS]
    scores = [assessment.gather([outcome]).scores()[0][name] for outcome in outcomes]
    axes.plot([outcome.split.fold + 1 for outcome in outcomes], scores, "o", color=OURS, markersize=4)
    axes.axhline(assessment.scores["mean"].iloc[0], color=OURS, linewidth=1, label="All folds")
    axes.axhline(assessment.scores["baseline"].iloc[0], color=GREY, linestyle="--", label="Baseline")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Fold", ylabel=SCORE_NAMES[name])
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)


def _importance(axes: Axes, assessment: Assessment) -> None:
    top = assessment.importance.iloc[:_MOST_BARS, 0][::-1]
    axes.barh(range(len(top)), top, color=OURS, tick_label=_ticks(top.index))
    axes.set(xlabel=top.name)


def _curves(axes: Axes, assessment: Assessment) -> None:
    curves = [outcome.error_curve for outcome in assessment.outcomes if outcome.error_curve is not None]
    trees = np.unique(np.linspace(1, len(curves[0]), 400).astype(int))
    errors = np.array([curve[trees - 1] for curve in curves])
    axes.plot(trees, errors[:_MOST_CURVES].T, color=GREY, linewidth=0.5, alpha=0.5)
    axes.plot(trees, errors.mean(axis=0), color=OURS)
    regression = assessment.training.y.classes is None
    axes.set(xlabel="Trees", ylabel="Mean squared error" if regression else "Error rate")
