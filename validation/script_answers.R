# R's side of the jobs that scripts do around a forest. script_answers.py has flarerf's, with the same names.

read_text <- function(text, reading) {
  path <- tempfile()
  on.exit(unlink(path))
  writeBin(charToRaw(text), path)
  do.call(read.csv, c(path, reading))
}

# Integers that include NA are floats in pandas, so they count as numbers here.
frame_answers <- function(frame) {
  types <- sapply(frame, function(column) if (is.integer(column) && anyNA(column)) "numeric" else class(column))
  factors <- lapply(frame, function(column) if (is.character(column)) factor(column) else column)
  c(
    list(names = names(frame), types = types, row_names = rownames(frame)),
    setNames(lapply(factors, levels), paste("levels of column", seq_along(frame))),
    setNames(lapply(factors, as.numeric), paste("column", seq_along(frame)))
  )
}

at_80_columns <- function(value) {
  previous <- options(width = 80)
  on.exit(options(previous))
  trimws(paste(sub(" +$", "", capture.output(print(value))), collapse = "\n"), "right")
}

formula_arguments <- function(formula, data, subset, na_action) {
  action <- as.name(paste0("na.", na_action))
  c(list(as.formula(formula, globalenv()), data = data, na.action = action), if (!is.null(subset)) list(subset = subset + 1))
}

# The response is the column y, either by a formula or apart from the others.
caret_arguments <- function(data, formula, subset, na_action) {
  if (is.null(formula)) list(data[names(data) != "y"], data$y) else formula_arguments(formula, data, subset, na_action)
}

jobs <- c(jobs, list(
  read_csv = function(x, y, options, reading) frame_answers(read_text(x, reading)),
  draws = function(x, y, options, n, size, replace, prob, mean, sd) {
    list(sample = sample(n, size, replace, prob), rnorm = rnorm(50, mean, sd), runif = runif(5, mean, mean + sd))
  },
  sums = function(x, y, options) {
    list(
      sums = rowSums(x), row_means = rowMeans(x), means = apply(x, 1, mean), variances = apply(x, 1, var),
      correlation = cor(x[1, ], x[2, ], use = "pairwise.complete.obs")
    )
  },
  formula = function(x, y, options, reading, formula, subset, na_action) {
    data <- read_text(x, reading)
    forest <- do.call(randomForest, c(formula_arguments(formula, data, subset, na_action), options))
    if (na_action == "roughfix") data <- na.omit(data)  # flarerf fills new rows too, where R answers NA.
    list(
      trees = node_table(forest), columns = rownames(forest$importance), importance = importance(forest),
      rows = names(forest$predicted), predicted = forest$predicted, printed = printed(forest),
      predict = predict(forest, data), shares = if (forest$type == "classification") predict(forest, data, type = "prob")
    )
  },
  own_table = function(x, y, options, reading, target, classes, drop) {
    data <- do.call(read.csv, c(x, reading))
    for (name in intersect(c("weights", "strata"), names(options))) options[[name]] <- data[[options[[name]]]]
    if (!is.null(options$strata)) options$strata <- as.factor(options$strata)
    x <- data[setdiff(names(data), c(target, drop))]
    y <- if (!is.null(target)) (if (classes) as.factor else as.numeric)(data[[target]])
    c(prefixed("the table's", frame_answers(data)), whole_forest(fit(x, y, options), x))
  },
  partitions = function(x, y, options, times, p, groups) {
    found <- list(
      partition = unlist(caret::createDataPartition(y, times, p, groups = groups)),
      resample = unlist(caret::createResample(y, times))
    )
    if (is.factor(y)) c(found, list(down = caret::downSample(x, y), up = caret::upSample(x, y))) else found
  },
  train = function(x, y, options, reading, formula, subset, na_action, control, settings, roc) {
    data <- read_text(x, reading)
    if (!is.null(control$index)) control$index <- lapply(control$index, function(rows) as.integer(rows + 1))
    if (!is.null(settings$tuneGrid)) settings$tuneGrid <- as.data.frame(settings$tuneGrid)
    control <- do.call(caret::trainControl, c(control, if (roc) list(summaryFunction = caret::twoClassSummary)))
    arguments <- c(caret_arguments(data, formula, subset, na_action), list(method = "rf", trControl = control), settings, options)
    capture.output(model <- do.call(caret::train, arguments))
    pred <- if (!is.null(model$pred)) model$pred[order(model$pred$mtry, model$pred$rowIndex, model$pred$pred), ]
    list(
      trees = node_table(model$finalModel), columns = rownames(model$finalModel$importance),
      results = if (nrow(model$results)) model$results, scores = if (nrow(model$results)) names(model$results),
      best = model$bestTune$mtry, printed = at_80_columns(model), predict = predict(model, na.omit(data)),
      resample = if (!is.null(model$resample)) model$resample[order(model$resample$Resample), names(model$resample) != "Resample"],
      resamples = sort(model$resample$Resample), pred = pred[c("mtry", "rowIndex", "pred")],
      importance = caret::varImp(model)$importance, printed_importance = at_80_columns(caret::varImp(model))
    )
  },
  rfe = function(x, y, options, reading, formula, control, sizes) {
    data <- read_text(x, reading)
    control <- do.call(caret::rfeControl, c(list(functions = caret::rfFuncs), control))
    model <- do.call(caret::rfe, c(caret_arguments(data, formula, NULL, "fail"), list(sizes = sizes, rfeControl = control), options))
    list(
      trees = node_table(model$fit), results = model$results, chosen = model$optVariables, printed = at_80_columns(model),
      predict = predict(model, data)[if (is.factor(data$y)) "pred" else TRUE], importance = caret::varImp(model),
      important = rownames(caret::varImp(model))
    )
  },
  confusion_matrix = function(x, y, options, ...) {
    found <- caret::confusionMatrix(x, y, ...)
    list(
      table = unclass(found$table), by_class = found$byClass, overall = found$overall[c(1, 2, 5)],
      `intervals and tests` = found$overall[c(3, 4, 6, 7)], printed = at_80_columns(found)
    )
  }
))
