"""The files of a run that programs read: `results.json` and the CSV tables."""

import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import pandas as pd

from flarerf.paper import printed
from flarerf.paper.findings import EXPERIMENTS, Findings
from flarerf.paper.protocol import FOLDS, MTRY

FORMAT_VERSION = 1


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
    for experiment in EXPERIMENTS:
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
    beyond = findings.beyond
    for name, table in beyond.tables.items():
        if name != "flare_index_predictions":
            results[name] = table.astype(object).where(table.notna(), None).to_dict("records")
    results["skipped"] = beyond.bench.skipped
    return json.dumps(results, indent=2, allow_nan=False) + "\n"


def csv_tables(findings: Findings) -> dict[str, pd.DataFrame]:
    """Each table by file name. Its first column says whose data it describes."""
    others = printed.scores().query("study != @printed.STUDY")
    tables = {"table1": findings.class_means, "table2": findings.correlations}
    parts = {"table3": ["multiclass"], "table4": ["binary"], "section5": ["natural_ratio", "unbalanced"]}
    for name, experiments in parts.items():
        scores, confusions, studies = (
            table[table["experiment"].isin(experiments)]
            for table in (findings.scores, findings.confusions, others)
        )
        for study, rows in studies.groupby("study", sort=False):
            column = rows[["score", "class", "value"]].rename(columns={"value": study})
            scores = scores.merge(column, how="left", on=["score", "class"])
        tables |= {f"{name}_scores": scores, f"{name}_confusion": confusions}
    tables |= {
        "table5": findings.sample_list,
        "importance": findings.importance,
        "tuning": findings.tuning,
        "rfcv": findings.rfcv,
        "tree": findings.tree,
        **{f"runs_{experiment}": runs for experiment, runs in findings.runs.items()},
        **findings.beyond.tables,
    }
    source = findings.study.samples.source
    return {name: table.assign(data=source)[["data", *table.columns]] for name, table in tables.items()}


def _nested(table: pd.DataFrame, outer: str, inner: str, value: str) -> dict[str, dict[str, float | None]]:
    nested: dict[str, dict[str, float | None]] = {}
    for first, second, number in table[[outer, inner, value]].itertuples(index=False):
        nested.setdefault(first, {})[second] = None if pd.isna(number) else number
    return nested
