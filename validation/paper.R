# The experiments of Liu et al. 2017 in R, with the job seeds of `flarerf reproduce`.
#
#   Rscript validation/paper.R TABLE OUT [seed=1] [ntree=1000] [data_sets=2] [repeats=1]
#                                        [unbalanced_repeats=1] [rfcv_repeats=1] [tuning_repeats=1]
#
# TABLE is a CSV file in the authors' layout. OUT gets runs_*.csv, which hold the same rows as flarerf's
# tables of those names, and importance.csv, rfcv.csv and tuning.csv with doubles in hexadecimal.

suppressPackageStartupMessages({
  library(randomForest)
  # An R too old for today's packages can be handed their functions instead, as test_paper.py does.
  if (!exists("createFolds")) library(caret)
  if (!exists("tune")) library(e1071)
})

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) < 2) stop("usage: Rscript paper.R TABLE OUT [name=value ...]")
out <- arguments[2]
settings <- list(seed = 1, ntree = 1000, data_sets = 2, repeats = 1,
                 unbalanced_repeats = 1, rfcv_repeats = 1, tuning_repeats = 1)
for (pair in strsplit(arguments[-(1:2)], "=")) {
  if (!pair[1] %in% names(settings)) stop("unknown setting: ", pair[1])
  settings[[pair[1]]] <- as.numeric(pair[2])
}

samples <- read.csv(arguments[1])
x <- samples[-(1:3)]
for (name in intersect(c("TOTFZ", "EPSZ"), names(x))) x[[name]] <- abs(x[[name]])
y <- factor(substr(samples$Flare.Class, 1, 1))
y_binary <- factor(ifelse(y %in% c("B", "C"), "BC", "MX"))

job_seed <- function(experiment, data_set, run) {
  number <- c(multiclass = 1, binary = 2, unbalanced = 3, importance = 4, tuning = 5, rfcv = 6)[[experiment]]
  as.integer((1e7 * settings$seed + 1e6 * number + 1e3 * data_set + run) %% (2^31 - 1))
}

# All rows, in table order, but with `class` undersampled to the size of the largest other class.
undersample <- function(labels, class, experiment, data_set) {
  set.seed(job_seed(experiment, data_set, 0))
  pool <- which(labels == class)
  size <- min(length(pool), max(table(labels[labels != class])))
  sort(c(which(labels != class), pool[sample.int(length(pool), size)]))
}

# One ten-fold run on `rows`. The `extra` rows are spread over the test folds and never trained on.
cross_validate <- function(labels, rows, extra = integer()) {
  folds <- createFolds(labels[rows], k = 10)
  extra <- extra[sample.int(length(extra))]
  predicted <- factor(rep(NA, length(labels)), levels(labels))
  for (i in seq_along(folds)) {
    train <- rows[-folds[[i]]]
    test <- c(rows[folds[[i]]], extra[(seq_along(extra) - 1) %% length(folds) == i - 1])
    forest <- randomForest(x[train, ], droplevels(labels[train]), ntree = settings$ntree, mtry = 6)
    predicted[test] <- as.character(predict(forest, x[test, ]))
  }
  predicted
}

runs <- list()
record <- function(name, data_set, run, seed, observed, predicted) {
  cells <- as.list(t(table(observed, predicted)))
  names(cells) <- t(outer(levels(observed), levels(observed), paste, sep = "_as_"))
  row <- data.frame(data_set, `repeat` = run, seed, cells, check.names = FALSE)
  runs[[name]] <<- rbind(runs[[name]], row)
}

for (data_set in seq_len(settings$data_sets)) {
  four <- undersample(y, "C", "multiclass", data_set)
  two <- undersample(y_binary, names(which.max(table(y_binary))), "binary", data_set)
  for (run in seq_len(settings$repeats)) {
    set.seed(seed <- job_seed("multiclass", data_set, run))
    predicted <- cross_validate(y, four, extra = seq_along(y)[-four])
    record("multiclass", data_set, run, seed, y[four], predicted[four])
    record("natural_ratio", data_set, run, seed, y, predicted)

    set.seed(seed <- job_seed("binary", data_set, run))
    record("binary", data_set, run, seed, y_binary[two], cross_validate(y_binary, two)[two])
  }
}
for (run in seq_len(settings$unbalanced_repeats)) {
  set.seed(seed <- job_seed("unbalanced", 1, run))
  record("unbalanced", 1, run, seed, y, cross_validate(y, seq_along(y)))
}

# The reference set: Table 5's starred C rows if this table has Table 5's rows, else the first data set.
script <- sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))
table5 <- read.csv(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), "..", "data", "table5.csv"))
reference <- if (identical(samples$AR, table5$region)) {
  which(y != "C" | table5$starred == 1)
} else {
  undersample(y, "C", "multiclass", 1)
}
x <- x[reference, ]
y <- y[reference]
half <- settings$ntree %/% 2

set.seed(job_seed("importance", 1, 1))
gini <- importance(randomForest(x, y, ntree = settings$ntree, mtry = 6))[, "MeanDecreaseGini"]
tables <- list(importance = data.frame(parameter = names(gini), gini = sprintf("%a", gini)))

for (run in seq_len(settings$rfcv_repeats)) {
  set.seed(job_seed("rfcv", 1, run))
  result <- rfcv(x, y, cv.fold = 10, scale = "step", step = -1, ntree = half)
  tables$rfcv <- rbind(tables$rfcv, data.frame(run, n_var = result$n.var, error = sprintf("%a", result$error.cv)))
}
for (run in seq_len(settings$tuning_repeats)) {
  set.seed(job_seed("tuning", 1, run))
  grid <- list(mtry = c(2, 3, 6, 9), ntree = c(half, settings$ntree))
  result <- tune(randomForest, x, y, ranges = grid)$performances
  tables$tuning <- rbind(tables$tuning, data.frame(run, result[1:2], error = sprintf("%a", result$error)))
}

dir.create(out, showWarnings = FALSE, recursive = TRUE)
names(runs) <- paste0("runs_", names(runs))
tables <- c(tables, runs)
for (name in names(tables)) {
  write.csv(tables[[name]], file.path(out, paste0(name, ".csv")), row.names = FALSE, quote = FALSE)
}
