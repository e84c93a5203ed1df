# R's side of the jobs of the forest and its tools. forest_answers.py has flarerf's, with the same names.
suppressMessages(library(randomForest))
options(matprod = "internal", width = 10000)  # "internal" keeps sums of products out of BLAS.

# Loading a package may draw, so it must come before any seed is set.
load_packages <- function() {
  suppressMessages(library(caret))
  for (name in c("e1071", "pROC")) suppressMessages(loadNamespace(name))
  NA
}

answer <- function(job, x, y, options, extras, seed, kind, collation) {
  tryCatch(suppressWarnings({
    if (getRversion() >= "3.6") {
      RNGkind(sample.kind = c(rejection = "Rejection", rounding = "Rounding")[[kind]])
      if (!is.null(collation)) icuSetCollate(locale = c(en = "en_US", C = "ASCII")[[collation]])
    }
    set.seed(seed)
    found <- do.call(jobs[[job]], c(list(x, y, options), extras))
    found <- c(found, if (is.null(found$stream)) list(stream = .Random.seed))
    lapply(Filter(length, found), plain)
  }), error = function(failure) list(error = conditionMessage(failure)))
}

plain <- function(value) {
  if (is.character(value)) return(paste(value, collapse = "\n"))
  if (is.data.frame(value)) value <- data.matrix(value)
  structure(as.numeric(value), dim = if (is.matrix(value)) dim(value))
}

# The arguments stay names in the call, which grow() evaluates again and print() shows.
with_options <- function(fun, arguments) {
  stored <- sapply(names(arguments), function(name) paste0("given.", name))
  list2env(setNames(arguments, stored), globalenv())
  eval(as.call(c(fun, lapply(stored, as.name))), globalenv())
}

fit <- function(x, y, options, ...) {
  forest <- with_options(quote(randomForest), modifyList(c(list(x = x, y = y, keep.forest = TRUE), options), list(...)))
  # R divides a regression's test proximity by ntree twice. Its predict() gives the shares.
  if (forest$type == "regression" && !is.null(forest$test$proximity)) {
    shares <- predict(forest, rbind(options$xtest, x), proximity = TRUE)$proximity
    forest$test$proximity <- shares[seq_len(nrow(options$xtest)), ]
  }
  forest
}

# R's predict() applies the line of corr.bias to uncentred means. This applies it as R does for xtest.
centred <- function(forest) if (is.null(forest$coefs)) forest else structure(forest, class = c("centred", class(forest)))

predict.centred <- function(object, newdata) {
  plain_forest <- structure(object[names(object) != "coefs"], class = class(object)[-1])
  centre <- mean(object$y)
  object$coefs[[1]] + object$coefs[[2]] * (predict(plain_forest, newdata) - centre) + centre
}

prefixed <- function(prefix, values) if (length(values)) setNames(values, paste(prefix, names(values)))

# One row per node: its tree, its number, and getTree's columns. getTree fails on a single leaf.
node_table <- function(forest) {
  do.call(rbind, lapply(seq_len(forest$ntree), function(k) {
    size <- forest$forest$ndbigtree[k]
    cbind(k - 1, seq_len(size), if (size > 1) getTree(forest, k) else t(c(0, 0, 0, 0, -1, forest$forest$nodepred[1, k])))
  }))
}

tally <- function(part) {
  if (!is.null(part)) part[intersect(c("predicted", "votes", "err.rate", "confusion", "mse", "rsq", "proximity"), names(part))]
}

importances <- function(forest) {
  list(
    importance = importance(forest), unscaled = importance(forest, scale = FALSE),
    importance_sd = forest$importanceSD, local_importance = forest$localImportance
  )
}

predictions <- function(forest, new) {
  if (forest$type == "unsupervised") return(NULL)
  found <- list(classes = predict(centred(forest), new))  # This is first, since a second call would go on drawing.
  each <- predict(forest, new, predict.all = TRUE)$individual
  found$nodes <- attr(predict(forest, new, nodes = TRUE), "nodes")
  found$proximity <- predict(forest, head(new, 50), proximity = TRUE)$proximity
  found$all <- each
  if (forest$type == "classification") {
    found$all <- array(match(each, forest$classes), dim(each))
    found$shares <- predict(forest, new, type = "prob")
    found$votes <- predict(forest, new, type = "vote", norm.votes = FALSE)
  }
  prefixed("predict", found)
}

printed <- function(forest) {
  lines <- capture.output(print(forest))
  lines <- sub(" +$", "", lines[grep("Type of random forest", lines):length(lines)])
  lines[seq_len(max(which(nzchar(lines))))]
}

whole_forest <- function(forest, new) {
  c(
    list(trees = node_table(forest), inbag = forest$inbag, coefs = forest$coefs),
    prefixed("out-of-bag", c(tally(forest), list(times = head(forest$oob.times, max(NROW(forest$votes), length(forest$y)))))),
    importances(forest), predictions(forest, new)
  )
}

combined <- function(forest, new, sound) {
  found <- c(whole_forest(forest, new), prefixed("test", tally(forest$test)))
  found[!grepl("^(out-of-bag|test) ", names(found)) | names(found) %in% sound]
}

recursive_rfcv <- function(x, y, options, cv.fold, counts) {
  strata <- if (is.factor(y)) y else (rank(y, ties.method = "first") - 1) %% 5
  fold <- integer(length(y))
  for (rows in split(seq_along(y), strata)) fold[rows] <- rep_len(seq_len(cv.fold), length(rows))[sample(length(rows))]
  predicted <- rep(list(y), length(counts))
  for (held in lapply(seq_len(cv.fold), `==`, fold)) {
    kept <- seq_len(ncol(x))
    for (at in seq_along(counts)) {
      kept <- head(kept, counts[at])
      forest <- fit(
        x[!held, kept, drop = FALSE], y[!held], options, xtest = x[held, kept, drop = FALSE],
        mtry = floor(sqrt(counts[at])), importance = TRUE
      )
      predicted[[at]][held] <- forest$test$predicted
      kept <- kept[order(-importance(forest, type = 1))]
    }
  }
  errors <- sapply(predicted, function(p) mean(if (is.factor(y)) p != y else (y - p)^2))
  list(n.var = counts, error.cv = errors, predicted = predicted)
}

selection <- function(found) {
  list(n_var = found$n.var, error_cv = found$error.cv, predicted = sapply(found$predicted, as.numeric))
}

folds <- function(found) list(sizes = lengths(found), rows = unlist(found))

jobs <- list(
  random_forest = function(x, y, options, new, cutoff = NULL) {
    forest <- fit(x, y, options)
    nodes <- node_table(forest)
    if (forest$type != "regression" && any(nodes[, 7] == -1 & nodes[, 8] == 0)) {
      return(list(trees = nodes, `empty leaf` = TRUE))  # predict() would write outside its arrays.
    }
    found <- c(whole_forest(forest, new), prefixed("test", tally(forest$test)), list(
      `predict for xtest` = if (!is.null(forest$coefs)) forest$test$predicted,
      printed = printed(forest), tree_size = treesize(forest), tree_nodes = treesize(forest, terminal = FALSE),
      var_used = varUsed(forest), var_used_by_tree = varUsed(forest, by.tree = TRUE),
      margin = if (forest$type == "classification" && all(forest$oob.times > 0)) randomForest::margin(forest), stream = .Random.seed
    ))
    if (!is.null(cutoff)) {
      set.seed(7)
      found$`predict with cutoff` <- predict(forest, new, cutoff = cutoff)
    }
    found
  },
  per_tree_streams = function(x, y, options) {
    seeds <- sample.int(.Machine$integer.max, options$ntree, replace = TRUE)
    forests <- lapply(seeds, function(seed) {
      set.seed(seed)
      fit(x, y, options, ntree = 1, keep.inbag = TRUE)
    })
    trees <- lapply(seq_along(seeds), function(k) cbind(k - 1, node_table(forests[[k]])[, -1, drop = FALSE]))
    votes <- lapply(forests, function(forest) replace(forest$votes, is.na(forest$votes), 0))
    list(
      trees = do.call(rbind, trees), inbag = sapply(forests, `[[`, "inbag"),
      votes = if (is.factor(y)) Reduce(`+`, votes), stream = "not compared: R's loop seeds it anew",
      permutation = if (!is.null(forests[[1]]$importanceSD)) {
        Reduce(`+`, lapply(forests, function(forest) forest$importance[, -ncol(forest$importance)])) / length(seeds)
      }
    )
  },
  combine = function(x, y, options, new, sizes, sound) {
    combined(do.call(combine, lapply(sizes, function(size) fit(x, y, options, ntree = size))), new, sound)
  },
  grow = function(x, y, options, new, how_many, sound) {
    combined(grow(fit(x, y, options), how_many), new, sound)
  },
  read_rds = function(x, y, options, new, path, made_by) {
    forest <- if (made_by == "combine") {
      combine(fit(x, y, options), fit(x, y, options, ntree = 3))
    } else if (made_by == "formula") {
      with_options(quote(randomForest), c(list(formula = as.formula("target ~ .", globalenv()), data = cbind(x, target = y)), options))
    } else {
      fit(x, y, options)
    }
    saveRDS(forest, path)
    set.seed(1)
    c(whole_forest(forest, new), list(stream = "not compared: it is not saved"))
  },
  outlier = function(x, y, options) {
    forest <- fit(x, y, options)
    list(by_class = if (!is.numeric(y)) outlier(forest), overall = outlier(forest$proximity))
  },
  class_center = function(x, y, options, n_nbr) {
    proximity <- fit(x, y, options)$proximity
    centres <- if (is.null(n_nbr)) classCenter(x, y, proximity) else classCenter(x, y, proximity, n_nbr)
    list(centres = centres, classes = rownames(centres))
  },
  mds = function(x, y, options, k) {
    scaled <- cmdscale(1 - fit(x, y, options)$proximity, k, eig = TRUE)
    # Axes of equal weight can be turned into each other, so only separate ones are compared.
    separate <- all(-diff(c(scaled$eig[1:(k + 1)])) > 1e-4) && scaled$eig[k] > 1e-4
    list(`mds products` = if (separate) tcrossprod(scaled$points), `mds weights` = pmax(scaled$eig[1:k], 0))
  },
  partial_dependence = function(x, y, options, ...) {
    settings <- list(...)
    names(settings) <- sub("_", ".", names(settings))
    found <- do.call(partialPlot, c(list(centred(fit(x, y, options)), x, plot = FALSE), settings))
    list(grid = if (is.character(found$x)) seq_along(found$x) else found$x, dependence = found$y)
  },
  na_roughfix = function(x, y, options) list(filled = na.roughfix(x)),
  rf_impute = function(x, y, options, iter) {
    capture.output(filled <- with_options(quote(rfImpute), c(list(x = x, y = y, iter = iter), options)))
    list(filled = filled[, -1])
  },
  tune_rf = function(x, y, options, mtry_start, ntree_try, step_factor, improve, do_best) {
    settings <- list(
      x = x, y = y, mtryStart = mtry_start, ntreeTry = ntree_try, stepFactor = step_factor, improve = improve,
      doBest = do_best, trace = FALSE, plot = FALSE
    )
    capture.output(found <- with_options(quote(tuneRF), c(Filter(Negate(is.null), settings), options)))
    if (do_best) list(mtry = found$mtry, predicted = found$predicted) else list(errors = found)
  },
  create_folds = function(x, y, options, k, return_train) folds(caret::createFolds(y, k, returnTrain = return_train)),
  create_multi_folds = function(x, y, options, k, times) folds(caret::createMultiFolds(y, k, times)),
  rfcv = function(x, y, options, cv_fold, scale, step) {
    selection(do.call(rfcv, c(list(x, y, cv.fold = cv_fold, scale = scale, step = step), options)))
  },
  rfcv_recursive = function(x, y, options, cv_fold, step) {
    selection(recursive_rfcv(x, y, options, cv_fold, seq(ncol(x), 1, step)))
  },
  tune = function(x, y, options, ranges, cross) {
    found <- e1071::tune(randomForest, x, y, ranges = ranges, tunecontrol = e1071::tune.control(cross = cross))
    list(performances = found$performances, best = unlist(found$best.parameters), predicted = found$best.model$predicted)
  }
)

source("script_answers.R")

data_set <- function(name, package) {
  place <- new.env()
  data(list = name, package = package, envir = place)
  place[[name]]
}

versions <- function() {
  packages <- intersect(c("randomForest", "caret", "e1071", "mlbench"), dir(.libPaths()))
  c(list(R = as.character(getRversion())), lapply(setNames(nm = packages), function(name) packageDescription(name)$Version))
}
