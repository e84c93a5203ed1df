# Text columns as R 4 reads them, a transformed response, and results that keep the rows' names.
library(randomForest)
icuSetCollate(locale = "en_US")
cars <- read.csv("data/cars93.csv", row.names = "Make")

set.seed(93)
forest <- randomForest(log(Price) ~ Type + AirBags + DriveTrain + Horsepower + Weight + Origin, data = cars)
print(forest)

dearest <- head(sort(exp(forest$predicted), decreasing = TRUE), 5)
cat(sprintf("%-24s %.3f\n", names(dearest), dearest), sep = "")
