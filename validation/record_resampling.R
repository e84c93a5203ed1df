# Records what caret's folds, rfcv and e1071's tune give on small made-up tables, for tests that need no R.
#
#   Rscript validation/record_resampling.R tests/recorded/resampling.json
#
# Under R 3.3.2 with randomForest 4.6-12, it records rfcv alone, for tests/recorded/resampling_4.6-12.json.
# Doubles are hexadecimal and rows count from 0. `next_draw` is runif(1) after the call.

old <- packageVersion("randomForest") == "4.6.12"
packages <- c("randomForest", if (!old) c("caret", "e1071"))
for (name in packages) suppressPackageStartupMessages(library(name, character.only = TRUE))
invisible(Sys.setlocale("LC_COLLATE", "C"))
options(matprod = "internal")  # keeps tune's sums of squares out of BLAS

encode <- function(v) if (is.factor(v)) I(as.character(v)) else I(sprintf("%a", as.double(v)))
column <- function(v) list(values = encode(v), levels = if (is.factor(v)) I(levels(v)))
from_zero <- function(sets) unname(lapply(sets, function(rows) I(rows - 1L)))

seeds <- 0
record <- function(answer, ..., kind = if (old) "Rounding" else "Rejection") {
  seeds <<- seeds + 1
  if (old) set.seed(seeds) else suppressWarnings(set.seed(seeds, sample.kind = kind))
  force(answer)  # R evaluates the argument only here, after set.seed
  c(list(..., seed = seeds, sample_kind = tolower(kind)), answer, next_draw = sprintf("%a", runif(1)))
}

set.seed(2017)
classes <- function(...) {
  counts <- c(...)
  factor(sample(rep(names(counts), counts)), names(counts))
}
responses <- list(
  four_classes = classes(B = 28, C = 30, M = 41, X = 3),
  levels_out_of_order = classes(b = 9, a = 7, Z = 11, `10` = 5, `9` = 4),
  distinct_labels = factor(letters[1:17]),
  one_class = classes(C = 23),
  continuous = rnorm(57),
  tied = round(rexp(60)),
  around_zero = c(-0, round(rnorm(40), 1)),
  large = round(rlnorm(45, 9, 3)),
  close_breaks = 1000 + runif(40) / 100,
  closer_than_labels = 1 + runif(30) * 1e-13,
  constant = rep(3, 12),
  short = c(2.5, 1, 7, 3)
)
folds <- list()
if (!old) for (name in names(responses)) {
  for (k in c(2, 3, 10)) {
    for (kind in c("Rejection", "Rounding")) {
      folds[[length(folds) + 1]] <- record(
        list(folds = from_zero(createFolds(responses[[name]], k))), y = name, k = k, kind = kind
      )
    }
  }
}
repeated <- if (!old) lapply(c("four_classes", "continuous"), function(name) {
  record(list(train = from_zero(createMultiFolds(responses[[name]], 4, 3))), y = name, k = 4, times = 3)
})

set.seed(2018)
n <- 47
x <- as.data.frame(matrix(round(rnorm(n * 9), 1), n))
signal <- x$V7 + x$V3 * x$V5 + rnorm(n, sd = 0.5)
targets <- list(
  classes = cut(signal, c(-Inf, -0.6, 0.7, Inf), c("low", "mid", "high")),
  numbers = round(signal, 1)
)
tables <- list(numeric = x, mixed = cbind(x[c(3, 5, 7)], F1 = factor(sample(c("p", "q", "r", "s"), n, TRUE))))

# R's recursive=TRUE keeps the wrong columns, so the intended procedure is spelled out here.
recursive_rfcv <- function(x, y, k, counts, ntree) {
  strata <- if (is.factor(y)) as.integer(y) else rank(y, ties.method = "first") %% 5
  visit <- if (is.factor(y)) seq_len(nlevels(y)) else c(1:4, 0)
  fold <- integer(length(y))
  for (s in visit) fold[strata == s] <- sample(rep_len(seq_len(k), sum(strata == s)))
  predicted <- rep(list(y), length(counts))
  for (test in lapply(seq_len(k), function(i) fold == i)) {
    kept <- names(x)
    for (j in seq_along(counts)) {
      kept <- kept[seq_len(counts[j])]
      forest <- randomForest(x[!test, kept, drop = FALSE], y[!test], xtest = x[test, kept, drop = FALSE],
                             ntree = ntree, mtry = floor(sqrt(counts[j])), importance = TRUE)
      predicted[[j]][test] <- forest$test$predicted
      kept <- kept[order(-importance(forest, type = 1))]
    }
  }
  errors <- sapply(predicted, function(p) if (is.factor(y)) mean(p != y) else mean((y - p)^2))
  list(n.var = counts, error.cv = errors, predicted = predicted)
}
rfcv_answer <- function(result) {
  list(n_var = I(result$n.var), error_cv = encode(result$error.cv),
       predicted = unname(lapply(result$predicted, encode)))
}
tune_answer <- function(result) {
  list(error = encode(result$performances$error), dispersion = encode(result$performances$dispersion),
       best_parameters = as.list(result$best.parameters), predicted = encode(result$best.model$predicted))
}

selections <- searches <- list()
for (target in names(targets)) {
  y <- targets[[target]]
  for (case in list(
    list("numeric", ntree = 12),
    list("numeric", ntree = 9, cv.fold = 3, scale = "step", step = -2, nodesize = 3),
    list("numeric", ntree = 2, cv.fold = 4, step = 0.7),
    list("numeric", ntree = 5, cv.fold = 25),
    list("mixed", ntree = 8, cv.fold = 3)
  )) {
    selections[[length(selections) + 1]] <- record(
      rfcv_answer(do.call(rfcv, c(list(tables[[case[[1]]]], y), case[-1]))),
      x = case[[1]], y = target, options = case[-1]
    )
  }
  if (old) next
  selections[[length(selections) + 1]] <- record(
    rfcv_answer(recursive_rfcv(x, y, 3, c(9, 7, 5, 3, 1), 10)),
    x = "numeric", y = target, options = list(ntree = 10, cv.fold = 3, scale = "step", step = -2, recursive = TRUE)
  )
  for (case in list(
    list(x = "numeric", cross = 10, ranges = list(mtry = c(2, 6), ntree = c(6, 11))),
    list(x = "numeric", cross = 23, ranges = list(ntree = c(4, 8), nodesize = c(1, 9))),
    list(x = "mixed", cross = 3, ranges = list(ntree = c(10, 14), mtry = c(1, 4)))
  )) {
    searches[[length(searches) + 1]] <- record(
      tune_answer(tune(randomForest, tables[[case$x]], y, ranges = case$ranges,
                       tunecontrol = tune.control(cross = case$cross))),
      x = case$x, y = target, options = c(case$ranges, cross = case$cross)
    )
  }
}

formula_search <- if (!old) record(
  tune_answer(tune(randomForest, y ~ . - V3, data = cbind(tables$mixed, y = targets$classes),
                   ranges = list(ntree = c(10, 14), mtry = c(1, 3)))),
  x = "mixed", y = "classes", formula = "y ~ . - V3", options = list(ntree = c(10, 14), mtry = c(1, 3))
)

# One value is a scalar unless it is in I(). No text here needs escaping.
json <- function(v) {
  if (is.null(v)) return("null")
  if (is.list(v) && !is.null(names(v))) {
    return(paste0("{", paste0('"', names(v), '":', sapply(v, json), collapse = ","), "}\n"))
  }
  items <- if (is.list(v)) sapply(v, json) else if (is.character(v)) paste0('"', v, '"') else tolower(v)
  if (is.list(v) || length(v) > 1 || inherits(v, "AsIs")) paste0("[", paste(items, collapse = ","), "]") else items
}
versions <- sapply(c("base", packages), function(p) format(packageVersion(p)))
cat(
  json(list(versions = as.list(versions), responses = lapply(c(responses, targets), column),
            tables = lapply(tables, lapply, column), folds = folds, repeated_folds = repeated,
            rfcv = selections, tune = if (!old) c(searches, list(formula_search)))),
  file = commandArgs(trailingOnly = TRUE)[1]
)
