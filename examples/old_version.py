"""An analysis of 2016, as R 3.3.2 and randomForest 4.6-12 ran it."""

import flarerf as fr

sonar = fr.read_csv("data/sonar.csv", strings_as_factors=True)

rng = fr.RRandom(2016, sample_kind="rounding")
rows = rng.sample(len(sonar), 150)
print(fr.random_forest("Class ~ .", data=sonar, subset=rows, version="4.6-12", seed=rng))

found = fr.rfcv(sonar.iloc[rows, :60], sonar["Class"].iloc[rows], ntree=100, version="4.6-12", seed=rng)
for columns, error in zip(found.n_var, found.error_cv, strict=True):
    print(f"{columns:2} columns: error {error:.4f}")
