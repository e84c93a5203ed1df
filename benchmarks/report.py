"""The results as Markdown tables and as one chart."""

from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

from matplotlib.figure import Figure

from benchmarks.peers import BINNED, OURS, PEERS
from benchmarks.timing import Result
from flarerf.reporting.plots import INK, plot_style


def accuracy_lead(result: Result) -> float:
    others = sorted(score for name, score in result.accuracy.items() if name != OURS)
    return result.accuracy[OURS] - others[len(others) // 2]


def speed_up(result: Result, without: str = "") -> float:
    """The fastest peer's cost over flarerf's."""
    return (
        min(cost for name, cost in result.costs.items() if name not in (OURS, without)) / result.costs[OURS]
    )


def geometric_means(results: Sequence[Result]) -> str:
    """A line for each task that has several fits among the results."""
    lines = []
    for task, regression in {"classification": False, "regression": True}.items():
        ratios = [
            speed_up(result) for result in results if result.accuracy and result.regression == regression
        ]
        if len(ratios) > 2:
            lines.append(f"\nGeometric mean in {task}: {geometric_mean(ratios):.2f}\N{MULTIPLICATION SIGN}\n")
    return "".join(lines)


def markdown(results: Sequence[Result]) -> str:
    rivals = list(dict.fromkeys(name for result in results for name in result.costs))
    compared, scored = OURS in rivals, any(result.accuracy for result in results)
    headings = [
        "",
        *rivals,
        *["Speed-up"] * compared,
        *[f"Without {BINNED}"] * (BINNED in rivals),
        *["Accuracy, and peers' median"] * scored,
    ]
    lines = [headings, ["---", *["---:"] * (len(headings) - 1)]]
    for result in results:
        costs, unit = result.costs, "" if result.unit == "s" else f" {result.unit}"
        line = [result.work, *(f"{float(f'{costs[n]:.3g}'):g}{unit}" if n in costs else "" for n in rivals)]
        if compared:
            line.append(f"**{speed_up(result):.1f}\N{MULTIPLICATION SIGN}**" if len(costs) > 1 else "")
        if BINNED in rivals:
            line.append(f"{speed_up(result, BINNED):.1f}\N{MULTIPLICATION SIGN}")
        if scored:
            line.append(f"{result.accuracy[OURS]:.3f}, {result.accuracy[OURS] - accuracy_lead(result):.3f}")
        lines.append(line)
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + geometric_means(results)


def draw_chart(results: Sequence[Result], path: Path) -> None:
    results = [result for result in results if len(PEERS.keys() & result.costs.keys()) > 1]
    if not results:
        return
    with plot_style():
        figure = Figure(figsize=(9, 1.2 + 0.26 * len(results)), layout="constrained")
        axes = figure.subplots()
        for peer, marker in zip(PEERS, "osD^vP", strict=True):
            ratios = [result.costs.get(peer, float("nan")) / result.costs[OURS] for result in results]
            axes.semilogx(ratios, range(len(results)), marker, label=peer, markersize=5)
        axes.axvline(1, color=INK)
        axes.set_yticks(range(len(results)), [result.work for result in results])
        axes.set(xlabel="Time on one core, with flarerf's as 1", ylim=(len(results) - 0.5, -0.5))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(which="both")
        figure.legend(loc="outside upper right", ncols=len(PEERS))
        figure.savefig(path, dpi=110)
