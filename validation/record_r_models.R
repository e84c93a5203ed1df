# Saves models in the ways that R users do, and R's predictions from them.
# Usage: Rscript validation/record_r_models.R
suppressMessages({ library(randomForest); library(caret); library(e1071) })
invisible(Sys.setlocale("LC_COLLATE", "C.UTF-8"))
icuSetCollate(locale = "en_US")
options(warn = -1)
folder <- "tests/recorded/r_models"
dir.create(folder, showWarnings = FALSE)
file <- function(name) file.path(folder, name)

set.seed(1)
text <- data.frame(
  dose = round(rgamma(60, 2), 2), `body mass` = round(rnorm(60), 2), visits = sample(3, 60, TRUE),
  site = sample(c("north", "South", "east", "West end"), 60, TRUE), smoker = runif(60) > 0.5,
  stage = sample(c("I", "II", "III", "IV", "V"), 60, TRUE), flat = 0, check.names = FALSE
)
text$score <- round(text$dose + nchar(text$site) + nchar(text$stage) + text$smoker + rnorm(60), 2)
text$group <- factor(ifelse(text$score > median(text$score), "T2D", "control"))
write.csv(text, file("rows.csv"), row.names = FALSE)
factors <- transform(text, site = factor(site), stage = ordered(stage))
some <- c("dose", "site", "stage", "smoker")

fit <- function(...) train(..., ntree = 7, trControl = trainControl(method = "none"))
models <- list(
  text_formula = randomForest(group ~ dose + site + stage + smoker, text, ntree = 7),
  text_xy = randomForest(text[some], text$score, ntree = 7),
  terms = randomForest(log(score) ~ dose + log(dose) + I(dose^1.5 / visits) + visits + factor(visits), text, ntree = 7),
  caret_text = fit(group ~ . - score, text),
  caret_ordered = fit(score ~ dose + site + stage, factors),
  caret_interactions = fit(score ~ log(dose) * site + smoker:stage + factor(visits), text),
  caret_xy = fit(text[some], text$group),
  caret_scaled = fit(group ~ . - score, text, preProcess = c("zv", "center", "scale")),
  caret_range = fit(factors[some], text$score, preProcess = "range"),
  rfe = rfe(text[c("dose", "visits", "flat")], text$score, sizes = 2, ntree = 7,
            rfeControl = rfeControl(rfFuncs, method = "cv", number = 2)),
  tune = tune.randomForest(group ~ dose + site, data = factors, mtry = 1:2, ntree = 7)
)
answers <- lapply(names(models), function(name) {
  model <- if (name == "tune") models$tune$best.model else models[[name]]
  answer <- predict(model, if (name %in% c("caret_ordered", "caret_range", "tune")) factors else text)
  if (is.factor(answer)) answer else sprintf("%.17g", answer)
})
write.csv(setNames(data.frame(answers), names(models)), file("predictions.csv"), row.names = FALSE)

# caret's models carry its own functions, which are not ours to publish.
without_code <- function(model) {
  if (inherits(model, c("train", "rfe"))) model[c("modelInfo", "control")] <- NULL
  if (inherits(model, "train") && !is.null(model$preProcess)) model$preProcess$knnSummary <- NULL
  model
}
write <- function(model, name, compress = "xz") saveRDS(without_code(model), file(paste0(name, ".rds")), compress = compress)
for (name in names(models)) write(models[[name]], name)
corrected <- randomForest(
  text[c("dose", "visits")], text$score + 273.15, xtest = text[1:9, c("dose", "visits")], ntree = 30,
  corr.bias = TRUE, proximity = TRUE, keep.forest = TRUE
)
write(corrected, "corrected")
write(models$caret_text, "zstd", "zstd")
write(fit(score ~ dose + visits, text, preProcess = "YeoJohnson"), "yeo_johnson")
write(fit(score ~ poly(dose, 2), text), "poly")
options(contrasts = c("contr.sum", "contr.poly"))
write(fit(score ~ dose + site, factors), "sum_contrasts")

model <- without_code(models$caret_text)
other <- models$text_xy
scaler <- structure(list(), class = "preProcess")
# One of each kind of object that a workspace can hold, which must all be stepped over.
clutter <- list(
  compiler::cmpfun(function(x, y = 2) { for (i in x) y <- y + f(function(z) z[[i]], a ~ b); y }), as.raw(1:3), 1i,
  .BaseNamespaceEnv, asNamespace("stats"), sum, quote(a + b), 1:1e9, as.character(1:3), list2env(list(a = 1)),
  new("externalptr"), setClass("Point", representation(x = "numeric"))(x = 1),
  as.formula(paste("y ~", paste0("x", 1:2000, collapse = "+")))
)
save(clutter, model, file = file("workspace.RData"), compress = "xz")
save(model, file = file("ascii.RData"), ascii = TRUE, compress = "bzip2")
save(model, other, file = file("two_models.RData"), version = 2)
training <- transform(text, stage = ordered(stage, rev(sort(unique(stage)))))
forest <- randomForest(score ~ dose + site + stage, training, ntree = 7)
others <- training[60:1, ]
levels(others$stage) <- letters[1:5]
save(others, training, forest, file = file("with_data.RData"))
writeLines(sprintf("%.17g", predict(forest, training)), file("with_data.txt"))
save(model, scaler, file = file("with_scaler.RData"))
