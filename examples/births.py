"""Uneven classes: down-sampling inside caret's bootstrap, with a random search and dummy columns."""

import numpy as np

import flarerf as fr
from flarerf import caret

births = fr.read_csv("data/birthwt.csv")
births["low"] = fr.as_factor(np.where(births["low"] == 1, "low", "normal"))
births["race"] = fr.as_factor(births["race"])

control = caret.train_control(number=10, sampling="down", search="random")
model = caret.train(
    "low ~ . - bwt", data=births, metric="Kappa", tr_control=control, tune_length=4, seed=1986
)
print(model)
print(model.final_model)
