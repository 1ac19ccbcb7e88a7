# R's values for tests/models/test_generalised.py. Run from this folder.
suppressMessages({ library(fixest); library(sandwich) })
set.seed(1)
trade <- expand.grid(origin = 1:7, destination = 1:6, year = 1:5)
n <- nrow(trade)
trade <- transform(trade, x = round(rnorm(n), 3), d = rbinom(n, 1, 0.4),
                   size = round(exp(rnorm(n)), 3), w = round(runif(n, 0.5, 3), 2))
pair <- rnorm(42)[(trade$origin - 1) * 6 + trade$destination]
trade$flow <- with(trade, rnbinom(n, 3, mu = size * exp(1 + 0.4 * x - 0.3 * d + pair)))
trade$flow[trade$origin == 2 & trade$year == 3] <- 0
trade$share <- with(trade, round(plogis(0.7 * x - 0.5 * d + 1.5 * rnorm(n)), 1))
trade$yes <- with(trade, rbinom(n, 1, plogis(0.7 * x + log(size))))
write.csv(trade, "trade.csv", row.names = FALSE)

values <- function(fit, v) list(estimate = unname(coef(fit)), std_error = unname(sqrt(diag(v))),
                                nobs = nobs(fit), log_likelihood = as.numeric(logLik(fit)))
exact <- list(epsilon = 1e-14, maxit = 100)
out <- list()
for (weighted in c(FALSE, TRUE)) {
  w <- if (weighted) trade$w else rep(1, n)
  for (effects in c("origin^year", "origin^year + destination")) {
    fit <- fepois(as.formula(paste("flow ~ x + d |", effects)), trade, offset = ~log(size),
                  weights = w, glm.tol = 1e-12, fixef.tol = 1e-10, notes = FALSE)
    out[[paste(effects, weighted, "HC1")]] <- values(fit, vcov(fit, "hetero"))
    out[[paste(effects, weighted, "cluster")]] <- values(fit, vcov(fit, ~origin))
  }
}
fit <- fepois(flow ~ x + d | origin^year + destination^year + origin^destination, trade,
              glm.tol = 1e-12, fixef.tol = 1e-10, notes = FALSE)
out$gravity <- values(fit, vcov(fit, "iid", ssc = ssc(K.adj = FALSE)))
dummies <- glm(flow ~ x + d + factor(paste(origin, year)) + factor(paste(destination, year)) +
                 factor(paste(origin, destination)), poisson, trade[obs(fit), ])
out$gravity$df_resid <- nobs(dummies) - qr(model.matrix(dummies))$rank

fit <- glm(flow ~ x + d + offset(log(size)), poisson, trade, control = exact)
out$poisson <- c(values(fit, vcovHC(fit, "HC1")),
                 null = as.numeric(logLik(update(fit, . ~ offset(log(size))))))
for (link in c("logit", "probit")) {
  fit <- glm(yes ~ x + d + offset(log(size)), binomial(link), trade, control = exact)
  out[[link]] <- c(values(fit, vcovHC(fit, "HC1")),
                   null = as.numeric(logLik(update(fit, . ~ offset(log(size))))))
  fit <- glm(share ~ x + d, quasibinomial(link), trade, weights = w, control = exact)
  out[[paste("share", link, "HC1")]] <- values(fit, vcovHC(fit, "HC1"))
  out[[paste("share", link, "classical")]] <- values(fit, vcov(fit))
}
fit <- glm(flow ~ x + d + offset(log(size)) + factor(origin), poisson, trade, control = exact)
margins <- marginaleffects::avg_comparisons(fit, variables = "d")
out$margin_of_d <- margins$estimate
writeLines(jsonlite::toJSON(out, digits = 12, auto_unbox = TRUE), "generalised.json")
