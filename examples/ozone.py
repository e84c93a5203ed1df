"""A regression on a table with missing values, and the importance of its columns."""

import flarerf as fr

air = fr.read_csv("data/airquality.csv")

rng = fr.RRandom(131)
forest = fr.random_forest("Ozone ~ .", data=air, mtry=3, importance=True, na_action="omit", seed=rng)
print(forest)

for name, error, purity in forest.importance().itertuples():
    print(f"{name:8} {error:6.2f} {purity:9.2f}")
