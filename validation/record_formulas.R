# Records what randomForest and model.matrix make of each kind of formula.
# Usage: Rscript validation/record_formulas.R
suppressMessages(library(randomForest))
invisible(Sys.setlocale("LC_COLLATE", "C.UTF-8"))
icuSetCollate(locale = "en_US")
options(warn = -1)
folder <- "tests/recorded/formulas"
dir.create(folder, showWarnings = FALSE)
set.seed(1)
write.csv(row.names = FALSE, file = file.path(folder, "rows.csv"), data.frame(
  y = round(rgamma(40, 2), 3), k = sample(0:2, 40, TRUE), a.1 = round(rgamma(40, 2), 4), b = round(rnorm(40), 3),
  class = sample(6, 40, TRUE), t = sample(c("u", "V", "w", "A"), 40, TRUE), l = runif(40) > 0.5,
  g = sample(c("control", "T2D"), 40, TRUE), m = replace(round(rnorm(40), 2), c(3, 17, 30), NA)
))
formulas <- c(
  "y ~ .", "log(y) ~ . - k", "as.factor(k) ~ .", "factor(g) ~ b + m", "k ~ b + a.1", "l ~ b + a.1", "factor(y > 2) ~ b + m",
  "y ~ b:class + a.1", "y ~ (a.1 + b + class + t)^2 - a.1", "y ~ a.1 * t * l", "y ~ t/b", "y ~ b %in% t + g", "y ~ t:g",
  "y ~ 0 + b + t + g", "y ~ b + t:g + t", "y ~ k + class + factor(k) + b * ordered(class)", "sqrt(y)/2 ~ b + `m`",
  "y ~ a.1 + b + log(a.1) + I(a.1^2.5/b) + I(-b^2) + exp(b) + log(a.1, 3) + log(a.1, base=2) + log1p(a.1) + sin(b)",
  "y ~ b + t + I(b>0 & t=='u') + ifelse(b > 0, b, 0) + I(!(b > 1))", "m ~ b + a.1"
)
bits <- function(values) paste(sprintf("%a", as.numeric(values)), collapse = " ")
record <- function(text, as_factors = FALSE, action = "omit") {
  rows <- read.csv(file.path(folder, "rows.csv"), stringsAsFactors = as_factors)
  formula <- as.formula(text)
  set.seed(1)
  forest <- randomForest(formula, rows, subset = 38:3, na.action = paste0("na.", action), ntree = 5)
  predicted <- predict(forest, rows)[1:20]
  matrix <- model.matrix(formula, rows)
  matrix <- matrix[, colnames(matrix) != "(Intercept)"]
  data.frame(
    formula = text, as_factors, na_action = action, columns = paste(rownames(forest$importance), collapse = "|"),
    rows = paste(names(forest$predicted), collapse = " "), importance = bits(forest$importance), predicted = bits(predicted),
    matrix_columns = paste(colnames(matrix), collapse = "|"), matrix_rows = bits(t(matrix[1:2, ]))
  )
}
cases <- c(
  lapply(formulas, record), lapply(formulas[c(1, 3, 10)], record, as_factors = TRUE),
  list(record("m ~ b + t", TRUE, "roughfix"), record("g ~ m + b", TRUE, "roughfix"))
)
write.csv(do.call(rbind, cases), file.path(folder, "answers.csv"), row.names = FALSE)
