# Writes staggered.csv and studies.json: event studies by fixest, and margins by marginaleffects.
# Run it in this folder.
library(fixest)
library(marginaleffects)
setFixest_notes(FALSE)
options(marginaleffects_safe = FALSE)
set.seed(17)

starts <- c(rep(c(2003, 2005, 2006), c(5, 6, 4)), 2007, rep(9999, 14))
d <- expand.grid(year = 2001:2008, firm = 1:30)
d$start <- starts[d$firm]
d$law <- as.numeric(d$year >= d$start)
d$region <- c("east", "north", "west")[d$firm %% 3 + 1]
d$state <- d$firm %% 10
d$x <- round(rnorm(240) + d$law / 2, 3)
d$size <- round(exp(rnorm(240) / 2), 3)
d$w <- round(runif(240, 0.5, 3), 2)
d$y <- round(5 + rnorm(30)[d$firm] / 2 + d$law * (d$year - d$start + 1) / 2 + d$x / 2 + rnorm(240), 3)
d$yes <- as.numeric(d$y + d$x * (d$region == "west") + rnorm(240) > 5.5)
d$visits <- rpois(240, exp(d$x / 3) * d$size)
d <- d[-sample(which(d$year != d$start), 18), ]
write.csv(d, "staggered.csv", row.names = FALSE, quote = FALSE)

# Wald's F on the averages before the start, each weighted as fixest weights it.
pre_trend <- function(m) {
  b <- m$coefficients
  period <- sub(":cohort.*", "", names(b))
  size <- colSums(model.matrix(m)[, names(b)] * weights(m))
  shares <- sapply(grep("::-", unique(period), value = TRUE), function(p) proportions(size * (period == p)))
  average <- crossprod(shares, b)
  c(crossprod(average, solve(crossprod(shares, m$cov.scaled %*% shares), average))) / length(average)
}
event <- function(formula, data = d, cluster = "firm", weighted = FALSE) {
  fit <- function(rows) {
    feols(formula, rows, weights = rows$w^weighted, cluster = rows[[cluster]],
          fixef.rm = "none", fixef.tol = 1e-10)
  }
  figures <- function(m) {
    by_period <- coeftable(m)[grep("^year::", rownames(coeftable(m))), , drop = FALSE]
    rbind(by_period, ATT = aggregate(m, "att"))
  }
  whole <- fit(data)
  all <- figures(whole)
  # The jackknife by brute force: fixest again without each cluster.
  left <- sapply(unique(data[[cluster]]), function(g) {
    figures(fit(data[data[[cluster]] != g, ]))[, 1][rownames(all)]
  })
  list(estimate = all[, 1], std_error = all[, 2], jackknife = sqrt(rowSums((left - all[, 1])^2)),
       pre_trend = pre_trend(whole), x = coef(whole)["x"])
}
adopters <- d[d$start < 2007 & d$year < 2006, ]
adopters$start[adopters$start == 2006] <- 9999
events <- list(
  plain = event(y ~ sunab(start, year) | firm + year),
  weighted = event(y ~ x + sunab(start, year) | firm + year, weighted = TRUE),
  regions = event(y ~ x + sunab(start, year) | firm + region^year),
  states = event(y ~ sunab(start, year) | firm + year, cluster = "state"),
  last_cohort = event(y ~ sunab(start, year) | firm + year, adopters)
)

both <- function(m, scale = 1) list(estimate = scale * m$estimate, std_error = scale * m$std.error)
curved <- lm(y ~ x * region + I(x^2) + log(size), d, weights = w)
logit <- glm(yes ~ x * region + size, binomial, d)
counts <- glm(visits ~ x * law + log(size), poisson, d)
logged <- lm(log(y) ~ x * size + factor(state), d)
absorbed <- feols(y ~ x * size | firm, d, cluster = ~firm)
two_stage <- feols(y ~ size | x + x:size ~ law + law:size, d, vcov = "hetero")
by_region <- avg_slopes(curved, variables = "x", by = "region", wts = "w", vcov = "HC1")
margins <- list(
  by_region = both(by_region),
  through_log = both(avg_slopes(curved, variables = "size", wts = "w", vcov = "HC1")),
  levels = both(avg_comparisons(curved, variables = "region", wts = "w", vcov = "HC1")),
  along = both(avg_predictions(curved, variables = list(x = c(-1, 2)), wts = "w", vcov = "HC1")),
  logit_by = both(avg_slopes(logit, variables = "x", by = "region", vcov = "HC0"), 100),
  logit_along = both(avg_predictions(logit, variables = list(x = c(-1, 2)), by = c("region", "x"),
                                     newdata = d, type = "response", vcov = "HC0"), 100),
  counts = both(avg_comparisons(counts, variables = "law", vcov = "HC0")),
  counts_at = both(avg_comparisons(counts, variables = "law", by = "x", vcov = "HC0",
                                   newdata = datagrid(x = c(-1, 2), grid_type = "counterfactual"))),
  log_outcome = both(avg_slopes(logged, variables = "x", vcov = "HC1")),
  along_category = both(avg_predictions(logged, variables = list(state = c(0, 7)), vcov = "HC1")),
  absorbed = both(avg_slopes(absorbed, variables = "x", by = "law")),
  two_stage = both(hypotheses(two_stage, sprintf("b2 + b3 * %.15g = 0", mean(d$size))))
)
equal <- hypotheses(
  avg_slopes(curved, variables = "x", by = "region", wts = "w", vcov = "HC1", hypothesis = ~reference),
  joint = TRUE
)$statistic

jsonlite::write_json(list(events = events, margins = margins, equal = equal), "studies.json",
                     digits = 12, auto_unbox = FALSE, na = "null")
