# Recursive feature elimination finds the real columns among ones of pure noise.
library(caret)
swiss <- read.csv("data/swiss.csv")

set.seed(10)
x <- swiss[-1]
for (name in c("noise1", "noise2", "noise3")) x[[name]] <- rnorm(nrow(x))
control <- rfeControl(functions = rfFuncs, method = "cv", number = 5)
print(rfe(x, swiss$Fertility, sizes = 2:6, rfeControl = control, ntree = 200))
