"""The look of the flare classes, and the label that says whose data a figure shows."""

from matplotlib.figure import Figure

from flarerf.paper.samples import Samples
from flarerf.reporting.plots import GREY, WARNING

CLASS_COLOURS = {"B": "#3d4450", "C": "#2a7fc1", "M": "#e69f00", "X": "#c8321e"}
CLASS_MARKERS = {"B": "s", "C": "o", "M": "^", "X": "D"}


def new_figure(samples: Samples, height: float) -> Figure:
    """A page-wide figure, headed with a warning unless it shows the authors' data."""
    figure = Figure(figsize=(9.5, height), layout="constrained")
    if samples.source == "simulated":
        figure.suptitle("Simulated data, not the paper's", color=WARNING, weight="bold")
    elif samples.source == "user":
        figure.suptitle("Your table, not the paper's data", color=GREY)
    return figure


def class_label(name: str) -> str:
    """Spell the joint class "BC" as "B/C"."""
    return "/".join(name) if name.isupper() else name.capitalize()
