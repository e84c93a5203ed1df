# Classes such as hid and hId, whose order depends on the locale, and a fractional sample size.
library(randomForest)
icuSetCollate(locale = "en_US")  # Most desktops sort this way without being told.
vowels <- read.csv("data/vowel.csv", stringsAsFactors = TRUE)

set.seed(7)
rows <- sample(nrow(vowels), 0.75 * nrow(vowels))
forest <- randomForest(Class ~ . - V1, data = vowels, subset = rows, ntree = 200)
print(forest)

test <- vowels[-rows, ]
cat(sprintf("Test accuracy: %.4f\n", mean(predict(forest, test) == test$Class)))
