# What an analyst would script in R: Rscript peer.R JOB DATA.csv
suppressMessages(for (name in c("data.table", "fixest")) library(name, character.only = TRUE))
job <- commandArgs(TRUE)[1]
file <- commandArgs(TRUE)[2]
setwd(dirname(file))
setFixest_nthreads(parallel::detectCores())
d <- fread(file, nThread = parallel::detectCores())
predictors <- grep("^x", names(d), value = TRUE)
png("peer_%d.png")

ladder <- function(sizes, estimator, ...) {
  used <- d[, setdiff(names(d), tail(predictors, -50)), with = FALSE]
  fits <- lapply(sizes, function(k) estimator(reformulate(head(predictors, k), "y"), used, ...))
  capture.output(etable(fits), file = "peer.txt")
  last <- fits[[length(fits)]]
  plot(head(fitted(last), 5000), head(resid(last), 5000))
}

lasso <- function(x = as.matrix(d[, ..predictors]), ...) {
  cv <- glmnet::cv.glmnet(x, d$y, ...)
  plot(cv)
  plot(cv$glmnet.fit, "lambda")
  with(cv$glmnet.fit, plot(lambda, (1 - dev.ratio) * nulldev / min(cv$cvm) + log(nobs) * df))
}

if (job == "levels") {
  ladder(10, feols, vcov = "hetero")
  lasso(Matrix::sparse.model.matrix(~ 0 + ., d[, !"y"]))
} else if (job == "logit") {
  ladder(c(10, 20, 30), feglm, family = "logit", vcov = "hetero")
} else if (job == "logit-lasso") {
  ladder(10, feglm, family = "logit", vcov = "hetero")
  lasso(family = "binomial")
} else if (job == "workers") {
  # One call, so that fixest removes the effects once for the three models.
  fits <- feols(y ~ csw(x0 + x1, x2 + x3, x4 + x5) | worker + firm + year, d, ~worker)
  capture.output(etable(fits), file = "peer.txt")
  coefplot(fits)
} else if (job == "gravity") {
  effects <- "| origin^year + destination^year + origin^destination"
  formulas <- paste("y ~", c("x0 + x1 + x2", paste(predictors, collapse = " + ")), effects)
  fits <- lapply(formulas, function(text) fepois(as.formula(text), d, ~origin^destination))
  capture.output(etable(fits), file = "peer.txt")
  coefplot(fits)
} else {
  ladder(min(length(predictors), 50) %/% 5 * 1:5, feols, vcov = "hetero")
  lasso()
}
invisible(dev.off())
