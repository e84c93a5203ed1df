"""Tune mtry with caret by the area under the ROC curve, and score the model on rows held back."""

import flarerf as fr
from flarerf import caret

sonar = fr.read_csv("data/sonar.csv", strings_as_factors=True)

rng = fr.RRandom(998)
rows = caret.create_data_partition(sonar["Class"], p=0.75, seed=rng)[0]
control = caret.train_control(
    "repeatedcv", number=5, repeats=2, class_probs=True, summary_function=caret.two_class_summary
)
model = caret.train("Class ~ .", data=sonar.iloc[rows], metric="ROC", tr_control=control, ntree=200, seed=rng)
print(model)

test = sonar.drop(index=rows)
print(caret.confusion_matrix(model.predict(test), test["Class"]))
print(caret.var_imp(model, seed=rng))
