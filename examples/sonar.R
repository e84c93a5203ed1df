# Tune mtry with caret by the area under the ROC curve, and score the model on rows held back.
library(caret)
sonar <- read.csv("data/sonar.csv", stringsAsFactors = TRUE)

set.seed(998)
rows <- createDataPartition(sonar$Class, p = 0.75)[[1]]
control <- trainControl("repeatedcv", number = 5, repeats = 2, classProbs = TRUE, summaryFunction = twoClassSummary)
model <- train(Class ~ ., data = sonar[rows, ], method = "rf", metric = "ROC", trControl = control, ntree = 200)
print(model)

test <- sonar[-rows, ]
print(confusionMatrix(predict(model, test), test$Class))
print(varImp(model))
