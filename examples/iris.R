# Split a table at random, grow a forest from a formula, and score it on the rows held back.
library(randomForest)
iris <- read.csv("data/iris.csv", stringsAsFactors = TRUE)

set.seed(222)
part <- sample(2, nrow(iris), replace = TRUE, prob = c(0.7, 0.3))
forest <- randomForest(Species ~ ., data = iris[part == 1, ], ntree = 300)
print(forest)

test <- iris[part == 2, ]
print(caret::confusionMatrix(predict(forest, test), test$Species))
