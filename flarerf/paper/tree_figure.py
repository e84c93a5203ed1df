"""The paper's Figure 3: the representative tree, with its first levels in detail."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from flarerf.paper.drawing import CLASS_COLOURS, CLASS_MARKERS, new_figure
from flarerf.paper.findings import Findings
from flarerf.reporting.plots import GREY

DETAILED_LEVELS = 4
Nodes = dict[Any, dict[Any, Any]]
Places = dict[int, tuple[float, int]]


def tree_figure(findings: Findings) -> Figure:
    """The top of the tree with its questions and class mixes, over an outline of the whole."""
    figure = new_figure(findings.study.samples, 7.4)
    top, whole = figure.subplots(2, height_ratios=[3, 2])
    nodes, classes = findings.tree.set_index("node").to_dict("index"), findings.study.classes()

    places = _draw_branches(top, nodes, DETAILED_LEVELS)
    for number, (x, depth) in places.items():
        node = nodes[number]
        if node["left"] in places:
            question = f"{node['parameter']}\n≤ {node['threshold']:.4g}"
            box = {"boxstyle": "round,pad=0.3", "fc": "white", "ec": GREY, "lw": 0.7}
            top.text(x, depth, question, ha="center", va="center", fontsize=7.5, bbox=box)
        else:
            _draw_mix(top, x, depth, {letter: node[f"rows_{letter}"] for letter in classes})
    top.set_title("(a) The first levels (left is yes), and the rows that reach each branch")
    top.set_ylim(DETAILED_LEVELS + 1, -0.45)
    handles = [Patch(color=CLASS_COLOURS[letter], label=f"Class {letter}") for letter in classes]
    top.legend(handles=handles, loc="upper left", ncols=2, handlelength=1, columnspacing=1)

    places = _draw_branches(whole, nodes, len(nodes))
    for letter in classes:
        leaves = [place for number, place in places.items() if nodes[number]["prediction"] == letter]
        if leaves:
            whole.scatter(*zip(*leaves, strict=True), 14, CLASS_COLOURS[letter], marker=CLASS_MARKERS[letter])
    whole.set_title(f"(b) The whole tree: {(len(nodes) + 1) // 2} leaves, coloured by the class they predict")
    return figure


def _draw_branches(axes: Axes, nodes: Nodes, levels: int) -> Places:
    """Draw the lines of the first levels, and return each drawn node's position and depth."""
    places: Places = {}
    ends, splits, waiting = 0, [], [(1, 0)]
    while waiting:
        number, depth = waiting.pop()
        left, right = nodes[number]["left"], nodes[number]["right"]
        if left and depth < levels:
            splits.append((number, depth, left, right))
            waiting += [(right, depth + 1), (left, depth + 1)]
        else:
            places[number] = (ends, depth)
            ends += 1
    lines = []
    for number, depth, left, right in reversed(splits):
        a, b = places[left][0], places[right][0]
        places[number] = ((a + b) / 2, depth)
        lines.append([(a, depth + 1), (a, depth), (b, depth), (b, depth + 1)])
    axes.add_collection(LineCollection(lines, colors=GREY, linewidths=0.7, zorder=0))
    axes.set_xlim(-0.7, ends - 0.3)
    axes.invert_yaxis()
    axes.set_axis_off()
    return places


def _draw_mix(axes: Axes, x: float, depth: int, counts: dict[str, int]) -> None:
    total, edge = sum(counts.values()), depth - 0.2
    for letter, count in counts.items():
        height = 0.8 * count / total
        axes.bar(x, height, 0.55, bottom=edge, color=CLASS_COLOURS[letter])
        edge += height
    axes.text(x, edge + 0.06, str(total), ha="center", va="top", fontsize=8)
