# Writes the simulated CSV files here and the values that R computes on them.
# Run in this folder: Rscript make_reference.R
suppressMessages({
  library(fixest); library(sandwich); library(lmtest); library(glmnet); library(lars)
  library(car); library(AER); library(jsonlite)
})
setFixest_notes(FALSE)
set.seed(1)
saved <- function(d, file) {
  d[] <- lapply(d, function(v) if (is.double(v)) round(v, 3) else v)
  write.csv(d, file, row.names = FALSE, quote = FALSE)
  read.csv(file)
}

p <- expand.grid(year = 2001:2012, firm = 1:30)
n <- nrow(p); a <- rnorm(30)[p$firm]; u <- rnorm(n) + rnorm(12)[p$year - 2000] / 2
p <- transform(p, x = rnorm(n) + a, z1 = rnorm(n), z2 = rnorm(n), w = runif(n, 0.2, 3),
               size = exp(rnorm(n)), region = sample(c("East", "North", "South"), n, TRUE),
               fold = sample(5, n, TRUE))
p$d <- with(p, z1 + z2 / 2 + x / 3 + u / 2 + rnorm(n))
p$y <- with(p, 1 + x + d / 2 + a + (region == "South") + u * (1 + abs(x) / 2))
p$yes <- as.integer(p$x / 2 + p$d / 3 + rnorm(n) > 0)
p$count <- rpois(n, exp(0.3 + p$x / 4 + p$d / 5 + a / 4))
p <- p[runif(n) > 0.1 & (p$firm < 30 | p$year == 2005), ]
p <- saved(p[sample(nrow(p)), ], "panel.csv")

s <- data.frame(t = 1:120, x = c(arima.sim(list(ar = 0.6), 120)), z1 = rnorm(120), z2 = rnorm(120),
                w = runif(120, 0.2, 3))
s$d <- s$z1 + s$z2 + rnorm(120)
s$y <- s$x + s$d + c(arima.sim(list(ar = 0.5), 120))
s$yes <- as.integer(s$x / 2 + rnorm(120) > 0)
s$count <- rpois(120, exp(s$x / 3))
s <- saved(s, "series.csv")

wide <- data.frame(matrix(rnorm(60 * 130), 60), fold = rep(1:5, 12))
wide$y <- with(wide, 2 * X1 - 1.5 * X2 + X3 + rnorm(60))
wide <- saved(wide, "wide.csv")

out <- list()
table_of <- function(ct, ...) list(estimate = unname(ct[, 1]), std_error = unname(ct[, 2]), ...)
tight <- glm.control(1e-15, 100)
fit_of <- function(kind, d, w) {
  d$w <- if (w) d$w else 1
  # glm() stops on the deviance, early for the coefficients, so restart it from its solution.
  again <- function(f, family, m = NULL) {
    for (i in 1:8) m <- suppressWarnings(glm(f, family, d, w, start = coef(m), control = tight))
    m
  }
  switch(kind,
    ols = lm(y ~ x + d, d, weights = w),
    iv = ivreg(y ~ x + d | x + z1 + z2, data = d, weights = w),
    logit = again(yes ~ x + d, binomial()),
    probit = again(yes ~ x + d, binomial("probit")),
    poisson = again(count ~ x + d, poisson()))
}
p$unit_w <- p$w / mean(p$w)
for (kind in c("ols", "iv", "logit", "probit", "poisson")) for (w in c(FALSE, TRUE)) {
  m <- fit_of(kind, transform(p, w = unit_w), w)
  errors <- list(classical = vcov(m), HC0 = sandwich(m), HC1 = sandwich(m, adjust = TRUE),
                 firm = vcovCL(m, p$firm, type = "HC1"),
                 two_way = vcovCL(m, p[c("firm", "year")], type = "HC1", multi0 = FALSE))
  if (kind != "iv") errors <- c(errors, list(HC2 = vcovHC(m, "HC2"), HC3 = vcovHC(m, "HC3")))
  for (e in names(errors))
    out[[paste(kind, w, e)]] <- table_of(cbind(coef(m), sqrt(diag(errors[[e]]))))
  m <- fit_of(kind, s, w)
  hac <- NeweyWest(m, lag = 3, prewhite = FALSE, adjust = TRUE)
  out[[paste(kind, w, "HAC")]] <- table_of(cbind(coef(m), sqrt(diag(hac))))
}

for (kind in c("ols", "iv")) for (w in c(FALSE, TRUE)) for (e in c("classical", "HC1", "firm", "two_way", "region"))
  for (fe in c("firm", "firm + year", "firm + year + region")) {
    f <- if (kind == "ols") paste("y ~ x + d |", fe) else paste("y ~ x |", fe, "| d ~ z1 + z2")
    v <- list(classical = "iid", HC1 = "hetero", firm = ~firm, two_way = ~firm + year, region = ~region)[[e]]
    m <- feols(as.formula(f), p, v, weights = if (w) ~w, fixef.tol = 1e-10)
    ct <- coeftable(m)[c("x", if (kind == "ols") "d" else "fit_d"), ]
    out[[paste("absorb", kind, w, e, fe)]] <- table_of(ct, p_value = unname(ct[, 4]), nobs = nobs(m))
  }
m <- feols(y ~ x + d | firm + year, p)
out$absorb_fit <- list(r2 = r2(m, "r2"), adj_r2 = r2(m, "ar2"), within = r2(m, "wr2"), aic = AIC(m), bic = BIC(m))
m <- feols(y ~ l(x, 1) + l(x, 2) + d(d), p, ~firm, panel.id = ~firm + year)
out$panel_lags <- table_of(coeftable(m), nobs = nobs(m))
m <- feols(y ~ x + d, p, NW(2) ~ firm + year, ssc = ssc(K.adj = FALSE, G.adj = FALSE))
out$panel_hac <- list(std_error = unname(se(m)) * sqrt(nobs(m) / (nobs(m) - 3)))

small <- lm(y ~ x, p); m <- lm(y ~ x + d + region + log(size), p); wm <- lm(y ~ x + d, p, weights = w)
hc1 <- function(m) vcovHC(m, "HC1")
out$ols_fit <- list(r2 = summary(m)$r.squared, adj_r2 = summary(m)$adj.r.squared, aic = AIC(m) - 2,
  log_likelihood = c(logLik(m)), f = waldtest(m, vcov = hc1)$F[2], nested = waldtest(small, m, vcov = hc1)$F[2],
  weighted_r2 = summary(wm)$r.squared, weighted_log_likelihood = c(logLik(wm)),
  uncentred_r2 = summary(lm(y ~ 0 + x, p))$r.squared, uncentred_adj_r2 = summary(lm(y ~ 0 + x, p))$adj.r.squared)
out$diagnostics <- list(breusch_pagan = bptest(m)$statistic, reset = resettest(m, vcov = hc1)$statistic,
  jarque_bera = tseries::jarque.bera.test(resid(m))$statistic, vif = unname(vif(m)[, 3]^2),
  cooks = unname(sort(cooks.distance(m), TRUE)[1:5]), weighted_cooks = unname(sort(cooks.distance(wm), TRUE)[1:5]),
  breusch_godfrey = bgtest(lm(y ~ x + d, s))$statistic)
iv <- ivreg(y ~ x + d | x + z1 + z2, data = p)
out$iv_tests <- list(classical = unname(summary(iv, diagnostics = TRUE)$diagnostics[, 3]),
  HC1 = unname(summary(iv, vcov. = hc1, diagnostics = TRUE)$diagnostics[1:2, 3]))
for (f in c("x * region", "x:region", "0 + region + x", "(x + d + region)^2", "region + region:x - 1", "x * d - x"))
  out[[paste("formula", f)]] <- list(estimate = unname(coef(lm(as.formula(paste("y ~", f)), p))))

cv_of <- function(x, y, fold, w = NULL) {
  top <- glmnet(x, y, weights = w)$lambda[1]
  cv <- cv.glmnet(x, y, w, lambda = top * 10^seq(0, -3, length = 100), foldid = fold,
                  control = list(thresh = 1e-22, maxit = 1e8, fdev = 0, devmax = 1))
  cv
}
summary_of <- function(cv) list(cv = cv$lambda.min, one_se = cv$lambda.1se, mse = min(cv$cvm),
  se = cv$cvsd[which.min(cv$cvm)], estimate = as.vector(coef(cv, "lambda.min")))
x <- model.matrix(y ~ x + d + z1 + z2 + size + region, p)[, -1]
out$lasso <- summary_of(cv_of(x, p$y, p$fold))
out$lasso_weighted <- summary_of(cv_of(x, p$y, p$fold, p$w))
out$lasso_wide <- summary_of(cv_of(as.matrix(wide[1:130]), wide$y, wide$fold))
errors <- unlist(lapply(1:5, function(k) {
  train <- p$fold != k
  cv <- cv_of(x[train, ], p$y[train], as.integer(factor(p$fold[train])))
  p$y[!train] - predict(cv, x[!train, ], "lambda.1se")
}))
out$lasso$nested_one_se_rmse <- sqrt(mean(errors^2))
out$lasso$knots <- lars(x, p$y)$lambda / sqrt(nrow(p))
# glmnet rescales its penalty factors to a mean of 1, here by 7/6.
kept <- glmnet(x, p$y, lambda = 0.2 * 6 / 7, penalty.factor = c(1, 1, 0, 1, 1, 1, 1), control = list(thresh = 1e-22))
out$lasso$kept <- as.vector(coef(kept))

lines <- sapply(names(out), function(k) paste0(toJSON(k, auto_unbox = TRUE), ": ",
  toJSON(lapply(out[[k]], unname), digits = I(12), auto_unbox = TRUE, na = "null")))
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), "reference.json")
