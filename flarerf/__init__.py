"""A random forest that equals R's randomForest bit for bit.

Names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import Any

_NAMES_BY_MODULE = {
    "errors": ["FlarerfError", "InputError"],
    "evaluation.bootstrap": ["bootstrap_interval"],
    "evaluation.probabilities": ["brier_skill", "plot_reliability", "reliability", "roc_area"],
    "evaluation.checkpoint": ["Checkpoint"],
    "evaluation.folds": ["create_folds", "create_multi_folds"],
    "evaluation.groups": ["group_folds", "time_splits"],
    "evaluation.representative": ["representative_tree"],
    "evaluation.runner": ["run_jobs"],
    "evaluation.scores": ["confusion_matrix", "skill_scores"],
    "evaluation.selection": ["rfcv"],
    "evaluation.tuning": ["tune"],
    "forest.tools.combining": ["combine", "grow"],
    "forest.tools.dependence": ["partial_dependence"],
    "_engine": ["VECTOR_PATH"],
    "forest.fit": ["random_forest"],
    "forest.tools.imputation": ["na_roughfix", "rf_impute"],
    "forest.tools.inspection": ["margin", "tree_size", "var_used"],
    "forest.model": ["Forest"],
    "forest.io.storage": ["load"],
    "forest.tools.mtry_search": ["tune_rf"],
    "forest.tools.neighbours": ["class_center", "mds", "outlier"],
    "forest.tools.plots": [
        "plot_error",
        "plot_importance",
        "plot_margin",
        "plot_mds",
        "plot_partial_dependence",
    ],
    "forest.io.rds": ["read_rds"],
    "r.csv": ["read_csv"],
    "r.factors": ["as_factor"],
    "r.stream": ["RRandom"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name == "caret":
        return import_module("flarerf.caret")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'flarerf' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"flarerf.{_MODULE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
