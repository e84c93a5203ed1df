"""The parity report: features by cases by results."""

import platform
from collections import Counter, defaultdict
from dataclasses import dataclass
from importlib.metadata import version

from flarerf.forest.counters import counting
from validation.cases import numbered_case
from validation.compare import TOLERANCES
from validation.judge import BOTH_REFUSE, DIFFERENT, EQUAL, UNDEFINED, Verdict, judge
from validation.r_process import ask, old_rscript

_RESULTS = [EQUAL, BOTH_REFUSE, UNDEFINED, DIFFERENT]  # from best to worst


@dataclass(frozen=True)
class Outcome:
    name: str
    features: list[str]
    verdicts: dict[str, Verdict]  # by vector path

    @property
    def worst(self) -> Verdict:
        return max(self.verdicts.values(), key=lambda verdict: _RESULTS.index(verdict.result))

    def __str__(self) -> str:
        paths = [path for path, verdict in self.verdicts.items() if verdict.result == self.worst.result]
        return f"{self.name}: {self.worst.result} on {', '.join(paths)}. {self.worst.detail}".rstrip()


def run_numbered(number: int) -> Outcome:
    case = numbered_case(number)
    with counting() as counters:
        verdicts = judge(case)
    routes = [f"route: {route}, {case.weighting()}" for route in counters.routes_taken]
    return Outcome(
        f"case {number} ({case.job})", case.features() + routes * (case.job == "random_forest"), verdicts
    )


def totals(outcomes: list[Outcome]) -> str:
    counts = Counter(outcome.worst.result for outcome in outcomes)
    results = ", ".join(f"{counts[result]:,} {result}" for result in _RESULTS)
    return f"{len(outcomes):,} cases, each on the vector paths {', '.join(outcomes[0].verdicts)}: {results}."


def parity_report(outcomes: list[Outcome]) -> str:
    """As Markdown. A case counts by its worst result on any vector path."""
    versions = {name: texts[0] for name, texts in ask("versions").items()}
    if any("option: version" in outcome.features for outcome in outcomes):
        versions |= {
            f"old {name}": texts[0] for name, texts in ask("versions", rscript=old_rscript()).items()
        }
    versions |= {name: version(name) for name in ("flarerf", "numpy", "pandas", "rpy2")}
    versions |= {"Python": platform.python_version(), platform.system(): platform.machine()}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for outcome in outcomes:
        for feature in outcome.features:
            counts[feature][outcome.worst.result] += 1
    rows = [["Feature", "cases", *_RESULTS], ["---", *["---:"] * (len(_RESULTS) + 1)]]
    rows += [
        [feature, str(count.total()), *(str(count[result]) for result in _RESULTS)]
        for feature, count in sorted(counts.items())
    ]
    tolerances = ", ".join(f"{name} ({limit:g})" for name, limit in TOLERANCES.items())
    others = [f"- {outcome}" for outcome in outcomes if outcome.worst.result != EQUAL]
    parts = [
        "# Parity with R",
        totals(outcomes),
        ", ".join(f"{name} {number}" for name, number in versions.items()) + ".",
        f"Comparisons are exact, except for these: {tolerances}.",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        *(["## Cases without equal answers", "\n".join(others)] if others else []),
    ]
    return "\n\n".join(parts) + "\n"
