"""Text columns as R 4 reads them, a transformed response, and results that keep the rows' names."""

import numpy as np

import flarerf as fr

cars = fr.read_csv("data/cars93.csv", row_names="Make")

formula = "log(Price) ~ Type + AirBags + DriveTrain + Horsepower + Weight + Origin"
forest = fr.random_forest(formula, data=cars, seed=93)
print(forest)

for name, price in np.exp(forest.predicted).nlargest(5).items():
    print(f"{name:24} {price:.3f}")
