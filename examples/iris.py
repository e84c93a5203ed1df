"""Split a table at random, grow a forest from a formula, and score it on the rows held back."""

import flarerf as fr
from flarerf import caret

iris = fr.read_csv("data/iris.csv", strings_as_factors=True)

rng = fr.RRandom(222)
part = rng.sample(2, len(iris), replace=True, prob=[0.7, 0.3]) + 1
forest = fr.random_forest("Species ~ .", data=iris[part == 1], ntree=300, seed=rng)
print(forest)

test = iris[part == 2]
print(caret.confusion_matrix(forest.predict(test), test["Species"]))
