# Uneven classes: down-sampling inside caret's bootstrap, with a random search and dummy columns.
library(caret)
births <- read.csv("data/birthwt.csv")
births$low <- as.factor(ifelse(births$low == 1, "low", "normal"))
births$race <- as.factor(births$race)

set.seed(1986)
control <- trainControl(number = 10, sampling = "down", search = "random")
model <- train(low ~ . - bwt, data = births, method = "rf", metric = "Kappa", trControl = control, tuneLength = 4)
print(model)
print(model$finalModel)
