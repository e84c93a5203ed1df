# An analysis of 2016. Run it with R 3.3.2 and randomForest 4.6-12.
library(randomForest)
sonar <- read.csv("data/sonar.csv")

set.seed(2016)
rows <- sample(nrow(sonar), 150)
print(randomForest(Class ~ ., data = sonar, subset = rows))

found <- rfcv(sonar[rows, 1:60], sonar$Class[rows], ntree = 100)
cat(sprintf("%2d columns: error %.4f\n", found$n.var, found$error.cv), sep = "")
