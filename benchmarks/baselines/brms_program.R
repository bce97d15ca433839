# Writes the Stan program and data that brms would sample. Arguments: a folder holding trials.csv and model.R.
suppressMessages(library(brms))
folder <- commandArgs(trailingOnly = TRUE)[1]
trials <- read.csv(file.path(folder, "trials.csv"))
stanvars <- NULL
source(file.path(folder, "model.R"))  # sets formula, family and priors, and may set stanvars
writeLines(stancode(formula, trials, family = family, prior = priors, stanvars = stanvars), file.path(folder, "model.stan"))
data <- standata(formula, trials, family = family, prior = priors, stanvars = stanvars)
text <- vapply(data, function(value) {
  if (is.null(dim(value)) && length(value) == 1) return(format(value, digits = 17))
  rows <- function(row) paste0("[", paste(format(row, digits = 17, trim = TRUE), collapse = ","), "]")
  if (length(dim(value)) == 2) paste0("[", paste(apply(value, 1, rows), collapse = ","), "]") else rows(value)
}, "")
writeLines(paste0("{", paste0('"', names(data), '":', text, collapse = ","), "}"), file.path(folder, "data.json"))
