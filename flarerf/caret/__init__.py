"""R's caret around the forest: from the same seed, the same rows, scores and printed text."""

from flarerf.caret.confusion import ConfusionMatrix, confusion_matrix
from flarerf.caret.control import rfe_control, train_control
from flarerf.caret.elimination import Rfe, rfe
from flarerf.caret.importance import var_imp
from flarerf.caret.partitions import create_data_partition, create_resample, down_sample, up_sample
from flarerf.caret.summaries import default_summary, post_resample, two_class_summary
from flarerf.caret.training import Train, train
from flarerf.evaluation.folds import create_folds, create_multi_folds

__all__ = [
    "ConfusionMatrix",
    "Rfe",
    "Train",
    "confusion_matrix",
    "create_data_partition",
    "create_folds",
    "create_multi_folds",
    "create_resample",
    "default_summary",
    "down_sample",
    "post_resample",
    "rfe",
    "rfe_control",
    "train",
    "train_control",
    "two_class_summary",
    "up_sample",
    "var_imp",
]
