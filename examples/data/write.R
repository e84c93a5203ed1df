# Writes the examples' tables from R's own packages. Run it in this folder.
sources <- c(
  iris = "datasets", airquality = "datasets", swiss = "datasets", Cars93 = "MASS", birthwt = "MASS",
  Sonar = "mlbench", Vowel = "mlbench"
)
for (name in names(sources)) {
  data(list = name, package = sources[[name]])
  write.csv(get(name), paste0(tolower(name), ".csv"), row.names = FALSE)
}
