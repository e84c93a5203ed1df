"""The files of a run that programs read: `results.json` and the CSV tables."""

import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import pandas as pd

from flarerf._util.json import json_text
from flarerf.paper import printed
from flarerf.paper.findings import SCORED, Findings
from flarerf.paper.protocol import FOLDS, MTRY

FORMAT_VERSION = 1
_SCORE_TABLES = {"table3": ["multiclass"], "table4": ["binary"], "section5": ["natural_ratio", "unbalanced"]}
# The file of each table of `Findings` that is written as it stands.
_PLAIN_TABLES = {"table1": "class_means", "table2": "correlations", "table5": "sample_list"} | {
    name: name for name in ("pearson", "importance", "tuning", "rfcv", "tree")
}
TABLES = [
    *_PLAIN_TABLES,
    *(f"{name}_{part}" for name in _SCORE_TABLES for part in ("scores", "confusion")),
    *(f"runs_{experiment}" for experiment in SCORED),
]


def versions() -> dict[str, str]:
    """The software that made this run."""
    packages = {name: version(name) for name in ("flarerf", "numpy", "pandas", "matplotlib")}
    return packages | {"Python": platform.python_version()}


def results_json(findings: Findings) -> str:
    """The run's settings and main figures. A figure that is undefined is null."""
    samples, protocol = findings.study.samples, findings.study.protocol
    results: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "data": samples.source,
        "data_name": samples.name,
        "data_sha256": samples.sha256,
        "class_counts": samples.class_counts,
        "seed": protocol.seed,
        "protocol": asdict(protocol) | {"mtry": MTRY, "folds": FOLDS},
        "versions": versions(),
    }
    if findings.largest_tss_difference is not None:
        results["largest_tss_difference"] = findings.largest_tss_difference
    for experiment in SCORED:
        scores = findings.scores[findings.scores["experiment"] == experiment]
        confusion = findings.confusions[findings.confusions["experiment"] == experiment]
        results[experiment] = {
            "runs": len(findings.runs[experiment]),
            **_nested(scores, "score", "class", "mean"),
            "sd": _nested(scores, "score", "class", "sd"),
            "standard_error": _nested(scores, "score", "class", "standard_error"),
            "confusion": _nested(confusion, "observed", "predicted", "mean"),
        }
    results["gini"] = findings.importance.set_index("parameter")["gini"].to_dict()
    results["rfcv_error"] = findings.rfcv.groupby("n_var")["error"].mean().to_dict()
    results["tuning"] = findings.tuning[["ntree", "mtry", "error"]].to_dict("records")
    results |= {name: table for name, table in findings.beyond.items() if name != "flare_index_predictions"}
    return json_text(results | {"skipped": findings.study.skipped})


def csv_tables(findings: Findings) -> dict[str, pd.DataFrame]:
    """Each table by file name. Its first column says whose data it describes."""
    others = printed.scores().query("study != @printed.STUDY")
    tables = {name: getattr(findings, field) for name, field in _PLAIN_TABLES.items()}
    for name, experiments in _SCORE_TABLES.items():
        scores, confusions, studies = (
            table[table["experiment"].isin(experiments)]
            for table in (findings.scores, findings.confusions, others)
        )
        for study, rows in studies.groupby("study", sort=False):
            column = rows[["score", "class", "value"]].rename(columns={"value": study})
            scores = scores.merge(column, how="left", on=["score", "class"])
        tables |= {f"{name}_scores": scores, f"{name}_confusion": confusions}
    tables |= {f"runs_{experiment}": runs for experiment, runs in findings.runs.items()} | findings.beyond
    source = findings.study.samples.source
    return {name: table.assign(data=source)[["data", *table.columns]] for name, table in tables.items()}


def _nested(table: pd.DataFrame, outer: str, inner: str, value: str) -> dict[str, dict[str, float]]:
    nested: dict[str, dict[str, float]] = {}
    for first, second, number in table[[outer, inner, value]].itertuples(index=False):
        nested.setdefault(first, {})[second] = number
    return nested
