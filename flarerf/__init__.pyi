"""The lazy names of __init__.py, spelled out for editors and type checkers."""

from typing import Any

from flarerf import caret as caret
from flarerf._engine import VECTOR_PATH as VECTOR_PATH
from flarerf.errors import FlarerfError as FlarerfError
from flarerf.errors import InputError as InputError
from flarerf.evaluation.bootstrap import bootstrap_interval as bootstrap_interval
from flarerf.evaluation.checkpoint import Checkpoint as Checkpoint
from flarerf.evaluation.folds import create_folds as create_folds
from flarerf.evaluation.folds import create_multi_folds as create_multi_folds
from flarerf.evaluation.groups import group_folds as group_folds
from flarerf.evaluation.groups import time_splits as time_splits
from flarerf.evaluation.probabilities import brier_skill as brier_skill
from flarerf.evaluation.probabilities import plot_reliability as plot_reliability
from flarerf.evaluation.probabilities import reliability as reliability
from flarerf.evaluation.probabilities import roc_area as roc_area
from flarerf.evaluation.representative import representative_tree as representative_tree
from flarerf.evaluation.runner import run_jobs as run_jobs
from flarerf.evaluation.scores import confusion_matrix as confusion_matrix
from flarerf.evaluation.scores import skill_scores as skill_scores
from flarerf.evaluation.selection import rfcv as rfcv
from flarerf.evaluation.tuning import tune as tune
from flarerf.forest.fit import random_forest as random_forest
from flarerf.forest.io.rds import read_rds as read_rds
from flarerf.forest.io.storage import load as load
from flarerf.forest.model import Forest as Forest
from flarerf.forest.tools.combining import combine as combine
from flarerf.forest.tools.combining import grow as grow
from flarerf.forest.tools.dependence import partial_dependence as partial_dependence
from flarerf.forest.tools.imputation import na_roughfix as na_roughfix
from flarerf.forest.tools.imputation import rf_impute as rf_impute
from flarerf.forest.tools.inspection import margin as margin
from flarerf.forest.tools.inspection import tree_size as tree_size
from flarerf.forest.tools.inspection import var_used as var_used
from flarerf.forest.tools.mtry_search import tune_rf as tune_rf
from flarerf.forest.tools.neighbours import class_center as class_center
from flarerf.forest.tools.neighbours import mds as mds
from flarerf.forest.tools.neighbours import outlier as outlier
from flarerf.forest.tools.plots import plot_error as plot_error
from flarerf.forest.tools.plots import plot_importance as plot_importance
from flarerf.forest.tools.plots import plot_margin as plot_margin
from flarerf.forest.tools.plots import plot_mds as plot_mds
from flarerf.forest.tools.plots import plot_partial_dependence as plot_partial_dependence
from flarerf.r.csv import read_csv as read_csv
from flarerf.r.factors import as_factor as as_factor
from flarerf.r.stream import RRandom as RRandom

def __getattr__(name: str) -> Any: ...
