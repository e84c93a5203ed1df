# Records R's random stream and forests on seeded random tables, so that the tests need no R.
# Usage: Rscript validation/record_forests.R [FOLDER [CASES]]
suppressMessages(library(randomForest))
arguments <- commandArgs(trailingOnly = TRUE)
folder <- if (length(arguments) > 0) arguments[1] else "tests/recorded"
case_count <- if (length(arguments) > 1) as.integer(arguments[2]) else 120

# 17 digits read back as the same double. Matrices are written column after column.
to_json <- function(value) {
  if (is.list(value)) {
    value <- Filter(Negate(is.null), value)
    items <- vapply(value, to_json, "")
    if (is.null(names(value))) return(paste0("[", paste(items, collapse = ","), "]"))
    return(paste0("{", paste0('"', names(value), '":', items, collapse = ","), "}"))
  }
  if (is.character(value)) return(paste0('"', value, '"'))
  if (is.logical(value) && !anyNA(value)) return(tolower(value))
  value <- as.numeric(value)
  text <- ifelse(is.na(value), "NaN", sub("Inf", "Infinity", sprintf("%.17g", value)))
  paste0("[", paste(text, collapse = ","), "]")
}

one_of <- function(...) list(...)[[sample.int(...length(), 1)]]
sometimes <- function(chance, value) if (runif(1) < chance) value

random_column <- function(rows, factors) {
  if (factors && runif(1) < 0.5) {
    levels <- one_of(2, 3, 5, 10, 11, 20, 53)
    return(factor(sample.int(levels, rows, TRUE), 1:levels, ordered = runif(1) < 0.15))
  }
  sample.int(one_of(1, 2, 4, 12, 100, 1e6, 1e6), rows, TRUE) / one_of(1, 8, -10)
}

random_case <- function() {
  rows <- one_of(12, 25, 40, 70, 130)
  test_rows <- 9
  factors <- runif(1) < 0.35
  x <- lapply(seq_len(one_of(1, 2, 4, 7, 16)), function(i) random_column(rows + test_rows, factors))
  x <- as.data.frame(c(list(sample.int(30, rows + test_rows, TRUE) / 4), x))
  signal <- x[[1]] + rank(as.numeric(x[[2]])) * 5 / rows + 4 * runif(rows + test_rows)
  classes <- one_of(0, 0, 0, 2, 2, 3, 4, 4, 6, 9)
  train <- seq_len(rows)
  if (classes) {
    y <- c(1:classes, cut(signal, classes, labels = FALSE)[-(1:classes)])
    y <- factor(y, 1:classes)
  } else {
    y <- round(signal * one_of(0.2, 1, 100)) / one_of(1, 10)
  }
  options <- list(
    ntree = 4, mtry = sometimes(0.5, sample.int(ncol(x), 1)), replace = sometimes(0.25, FALSE),
    nodesize = sometimes(0.3, sample.int(7, 1)), maxnodes = sometimes(0.2, 1 + sample.int(4, 1)),
    weights = sometimes(0.2, sample.int(9, rows, TRUE)), sampsize = sometimes(0.15, rows %/% 2),
    importance = sometimes(0.4, TRUE), localImp = sometimes(0.15, TRUE), keep.inbag = TRUE,
    proximity = sometimes(0.2 * (rows < 50), TRUE), nPerm = sometimes(0.3 * !classes, 2)
  )
  if (classes) {
    options$classwt <- sometimes(0.3, sample.int(20, classes, TRUE))
    options$cutoff <- sometimes(0.2, sample.int(4, classes, TRUE) / (4 * classes))
    if (runif(1) < 0.2) options$sampsize <- as.vector(ceiling(table(y[train]) * runif(classes)))
    if (runif(1) < 0.1) {
      options$strata <- factor(train %% 3)
      options$sampsize <- c(4, 3, 4) * (rows %/% 12)
    }
  }
  if (runif(1) < 0.06) {
    y <- NULL
    options <- options[c("ntree", "keep.inbag", "importance")]
  }
  list(x = x, y = y, rows = rows, with_test = !is.null(y) && is.null(options$proximity) && runif(1) < 0.4, options = options)
}

# The shape of the paper's folds. With 115, 128, 128 and 21 rows some class weights are one ulp off 1.
fold_case <- function(counts) {
  y <- factor(c(rep(seq_along(counts), counts), rep(seq_along(counts), 5)))
  x <- as.data.frame(lapply(1:13, function(i) round(8 * i * (as.numeric(y) + 3 * runif(length(y))))))
  list(x = x, y = y, rows = sum(counts), with_test = TRUE, options = list(ntree = 12, mtry = 6, importance = TRUE))
}

# getTree fails on a tree that is a single leaf.
tree_of <- function(k, forest) {
  if (forest$forest$ndbigtree[k] > 1) getTree(forest, k) else c(0, 0, 0, 0, -1, forest$forest$nodepred[1, k])
}

tally_of <- function(result) {
  if (is.null(result)) return(NULL)
  result[intersect(c("predicted", "votes", "err.rate", "confusion", "mse", "rsq", "proximity"), names(result))]
}

record <- function(case, seed) {
  names(case$x) <- paste0("x", seq_along(case$x))
  train <- seq_len(case$rows)
  options <- Filter(Negate(is.null), case$options)
  data <- list(x = case$x[train, ], y = case$y[train])
  if (case$with_test) data <- c(data, list(xtest = case$x[-train, ], ytest = case$y[-train]))
  set.seed(seed)
  forest <- suppressWarnings(do.call(randomForest, c(data, options, keep.forest = TRUE)))
  state <- .Random.seed
  supervised <- !is.null(case$y)
  to_json(list(
    seed = seed, rows = case$rows, with_test = case$with_test, options = options,
    x = lapply(case$x, function(column) list(values = column, levels = nlevels(column), ordered = is.ordered(column))),
    y = case$y, classes = nlevels(case$y),
    trees = lapply(seq_len(forest$ntree), tree_of, forest = forest),
    out_of_bag = tally_of(forest), test = tally_of(forest$test), inbag = forest$inbag,
    importance = importance(forest), unscaled = forest$importance, importance_sd = forest$importanceSD,
    local_importance = forest$localImportance,
    predictions = if (supervised) predict(forest, case$x),
    state = state[c(1:4, 626)]
  ))
}

record_stream <- function(seed, kind) {
  suppressWarnings(set.seed(seed, sample.kind = kind))
  to_json(list(
    seed = seed, kind = tolower(kind), runif = runif(5), shuffle = sample(20), few = sample(1000, 4),
    one = sample(1), repeats = sample(3, 700, TRUE), wide = sample(2^31 - 1, 5, TRUE),
    huge = sample(2e7, 3000)[2991:3000], state = .Random.seed
  ))
}

write_lines <- function(lines, name) {
  versions <- list(r = as.character(getRversion()), randomForest = as.character(packageVersion("randomForest")))
  file <- gzfile(file.path(folder, name), "w")
  writeLines(c(to_json(versions), lines), file)
  close(file)
}

set.seed(2017)
cases <- c(
  lapply(list(c(115, 128, 128, 21), c(115, 128, 128, 20), c(148, 149), c(115, 497, 128, 21)), fold_case),
  replicate(case_count, random_case(), simplify = FALSE)
)
write_lines(mapply(record, cases, seq_along(cases)), "forests.jsonl.gz")
write_lines(mapply(record_stream, c(1, -7, 0, 2^31 - 1), c("Rejection", "Rounding")), "streams.jsonl.gz")
