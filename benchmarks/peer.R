# What an analyst would script in R: Rscript peer.R DATA.csv
suppressMessages(for (name in c("data.table", "fixest", "glmnet")) library(name, character.only = TRUE))
file <- commandArgs(TRUE)[1]
setwd(dirname(file))
d <- fread(file, nThread = parallel::detectCores())
predictors <- setdiff(names(d), "y")
sizes <- min(length(predictors), 50) %/% 5 * 1:5
used <- d[, c("y", head(predictors, 50)), with = FALSE]
fits <- Map(function(k) feols(reformulate(head(predictors, k), "y"), used, "hetero"), sizes)
capture.output(etable(fits), file = "peer.txt")
cv <- cv.glmnet(as.matrix(d[, ..predictors]), d$y)
png("peer_%d.png")
plot(cv)
plot(cv$glmnet.fit, "lambda")
with(cv$glmnet.fit, plot(lambda, (1 - dev.ratio) * nulldev / min(cv$cvm) + log(nobs) * df))
plot(head(fitted(fits[[5]]), 5000), head(resid(fits[[5]]), 5000))
invisible(dev.off())
