# Saves R objects of the kinds that users hand to read_rds, and R's votes for them.
# Usage: Rscript validation/record_rds.R
suppressMessages(library(randomForest))
file <- function(name) file.path("tests/recorded/rds", name)
set.seed(1)
rows <- data.frame(
  size = sample(40), `odd name` = sample(40) / 8, cylinders = factor(sample(c(4, 6, 8), 40, TRUE)),
  grade = factor(sample(c("low", "mid", "high"), 40, TRUE), c("low", "mid", "high"), ordered = TRUE), check.names = FALSE
)
label <- factor(ifelse(rows$size + 9 * as.numeric(rows$grade) + 20 * runif(40) > 48, "s\u00ed", "no"))
write.csv(rows, file("rows.csv"), row.names = FALSE)

forests <- list(
  formula = randomForest(label ~ size + log(size) + cylinders + grade, rows, ntree = 6),
  xy = randomForest(rows, label, xtest = rows[1:5, ], ytest = label[1:5], keep.forest = TRUE, ntree = 6),
  combined = combine(randomForest(rows, label, ntree = 2), randomForest(rows, label, ntree = 4))
)
matrix_forest <- randomForest(unname(as.matrix(rows[1:2])), label, ntree = 6)
votes <- sapply(forests, function(forest) predict(forest, rows, type = "vote", norm.votes = FALSE)[, 2])
votes <- cbind(votes, matrix = predict(matrix_forest, unname(as.matrix(rows[1:2])), type = "vote", norm.votes = FALSE)[, 2])
write.csv(votes, file("votes.csv"), row.names = FALSE)

saveRDS(forests$formula, file("formula.rds"), compress = "xz")
saveRDS(forests$xy, file("xy.rds"), compress = "bzip2")
saveRDS(forests$combined, file("combined.rds"), version = 2)
saveRDS(matrix_forest, file("matrix.rds"), ascii = TRUE, compress = "gzip")
saveRDS(randomForest(rows[1:8, ], ntree = 6), file("unsupervised.rds"))
saveRDS(randomForest(rows, label, ntree = 6, keep.forest = FALSE), file("treeless.rds"))
saveRDS(rows[1:2, ], file("table.rds"))
saveRDS(1:2e9, file("sequence.rds"))
save(label, file = file("workspace.RData"))
