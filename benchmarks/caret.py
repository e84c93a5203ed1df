"""caret's `train` and flarerf's on mlbench's Sonar: ten folds three times over, with the default grid."""

from collections.abc import Iterator
from pathlib import Path

import flarerf as fr
from benchmarks.timing import Result, race
from flarerf import caret
from validation.session import from_r, r_function

SONAR = str(Path(__file__).parents[1] / "examples" / "data" / "sonar.csv")
IN_R = """function(path) {
    set.seed(1)
    control <- caret::trainControl("repeatedcv", number = 10, repeats = 3)
    sonar <- read.csv(path, stringsAsFactors = TRUE)
    caret::train(Class ~ ., data = sonar, method = "rf", trControl = control)$results$Accuracy
}"""


def in_flarerf() -> list[float]:
    control = caret.train_control("repeatedcv", number=10, repeats=3)
    sonar = fr.read_csv(SONAR, strings_as_factors=True)
    model = caret.train("Class ~ .", data=sonar, tr_control=control, seed=1, workers=2, progress=False)
    return model.results["Accuracy"].tolist()


def cross_validation() -> Iterator[Result]:
    """flarerf has two threads. caret runs as it does by default, on one core."""
    r_function("function() suppressMessages(library(caret))")()
    in_r = r_function(IN_R)
    seconds, accuracies = race({"flarerf": in_flarerf, "caret": lambda: from_r(in_r(SONAR)).tolist()})
    if accuracies["flarerf"] != accuracies["caret"]:
        raise AssertionError(f"the accuracies differ: {accuracies}")
    yield Result("caret's train: Sonar, 3 times 10 folds, 3 values of mtry, 500 trees", seconds)
