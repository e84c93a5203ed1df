"""A random forest that equals R's randomForest bit for bit.

Names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import Any

_NAMES_BY_MODULE = {
    "errors": ["FlarerfError", "InputError"],
    "evaluation.bootstrap": ["bootstrap_interval"],
    "evaluation.chances": ["brier_skill", "plot_reliability", "reliability", "roc_area"],
    "evaluation.checkpoint": ["Checkpoint"],
    "evaluation.folds": ["create_folds", "create_multi_folds"],
    "evaluation.groups": ["group_folds", "time_splits"],
    "evaluation.representative": ["representative_tree"],
    "evaluation.runner": ["run_jobs"],
    "evaluation.scores": ["confusion_matrix", "skill_scores"],
    "evaluation.selection": ["rfcv"],
    "evaluation.tuning": ["tune"],
    "forest.combining": ["combine", "grow"],
    "forest.dependence": ["partial_dependence"],
    "forest.engine": ["VECTOR_PATH"],
    "forest.fit": ["random_forest"],
    "forest.imputation": ["na_roughfix", "rf_impute"],
    "forest.inspection": ["margin", "tree_size", "var_used"],
    "forest.model": ["Forest"],
    "forest.storage": ["load"],
    "forest.mtry_search": ["tune_rf"],
    "forest.neighbours": ["class_center", "mds", "outlier"],
    "forest.plots": ["plot_error", "plot_importance", "plot_margin", "plot_mds", "plot_partial_dependence"],
    "forest.rds": ["read_rds"],
    "forest.stream": ["RRandom"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'flarerf' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"flarerf.{_MODULE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
