# A regression on a table with missing values, and the importance of its columns.
library(randomForest)
air <- read.csv("data/airquality.csv")

set.seed(131)
forest <- randomForest(Ozone ~ ., data = air, mtry = 3, importance = TRUE, na.action = na.omit)
print(forest)

scores <- importance(forest)
cat(sprintf("%-8s %6.2f %9.2f\n", rownames(scores), scores[, 1], scores[, 2]), sep = "")
