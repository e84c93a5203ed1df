"""Recursive feature elimination finds the real columns among ones of pure noise."""

import flarerf as fr
from flarerf import caret

swiss = fr.read_csv("data/swiss.csv")

rng = fr.RRandom(10)
x = swiss.drop(columns="Fertility")
for name in ("noise1", "noise2", "noise3"):
    x[name] = rng.rnorm(len(x))
control = caret.rfe_control(method="cv", number=5)
print(caret.rfe(x, swiss["Fertility"], sizes=range(2, 7), rfe_control=control, ntree=200, seed=rng))
