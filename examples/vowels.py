"""Classes such as hid and hId, whose order depends on the locale, and a fractional sample size."""

import flarerf as fr

vowels = fr.read_csv("data/vowel.csv", strings_as_factors=True)

rng = fr.RRandom(7)
rows = rng.sample(len(vowels), 0.75 * len(vowels))
forest = fr.random_forest("Class ~ . - V1", data=vowels, subset=rows, ntree=200, seed=rng)
print(forest)

test = vowels.drop(index=rows)
print(f"Test accuracy: {(forest.predict(test) == test['Class']).mean():.4f}")
