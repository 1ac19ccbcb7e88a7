# The values of fixest and car for split tests, hypotheses and balance, on panel.csv.
# Run in this folder: Rscript make_tables.R
suppressMessages({ library(fixest); library(car); library(sandwich); library(jsonlite) })
setFixest_notes(FALSE)
p <- read.csv("panel.csv")
p <- p[p$firm < 30, ]
p$late <- as.integer(p$year > 2006)
out <- list()

wald_of <- function(m, v, rows, rhs = NULL, df = degrees_freedom(m, "t", vcov = v)) {
  # Without absorbed effects, each part of a two-way variance has its own factor, as in sandwich.
  factors <- ssc(G.df = if (is.null(m$fixef_vars)) "conventional" else "min")
  V <- if (is.matrix(v)) v else vcov(m, vcov = v, ssc = factors, vcov_fix = FALSE)
  h <- car:::linearHypothesis.default(m, rows, rhs, coef. = coef(m), vcov. = V, test = "F", error.df = df)
  list(statistic = h$F[2], p_value = h$`Pr(>F)`[2], estimate = c(attr(h, "value"))[1],
       std_error = sqrt(attr(h, "vcov")[1, 1]))
}
pick <- function(m, ...) {
  row <- setNames(numeric(length(coef(m))), names(coef(m)))
  stopifnot(names(c(...)) %in% names(row))
  replace(row, names(c(...)), c(...))
}
errors <- list(classical = "iid", HC1 = "hetero", firm = ~firm, two_way = ~firm + year)

for (kind in c("ols", "absorb", "iv")) for (w in c(FALSE, TRUE)) for (e in names(errors)) {
  v <- errors[[e]]
  fit <- function(f) feols(as.formula(f), p, weights = if (w) ~w, fixef.tol = 1e-10)
  m <- fit(switch(kind, ols = "y ~ x + d", absorb = "y ~ x + d | firm", iv = "y ~ x | d ~ z1 + z2"))
  d <- if (kind == "iv") "fit_d" else "d"
  on <- function(...) pick(m, setNames(c(...), c("x", d)))
  out[[paste("single", kind, w, e)]] <- wald_of(m, v, rbind(on(1, -2)), 0.5)
  out[[paste("joint", kind, w, e)]] <- wald_of(m, v, rbind(on(1, 0), on(0, 1)), c(1.5, 0.5))

  # Every firm is in both halves, so its cluster spans the split.
  p[c("xl", "dl", "z1l", "z2l")] <- p[c("x", "d", "z1", "z2")] * p$late
  m <- fit(switch(kind, ols = "y ~ late + x + xl + d + dl", absorb = "y ~ x + xl + d + dl | firm^late",
                  iv = "y ~ late + x + xl | d + dl ~ z1 + z2 + z1l + z2l"))
  dl <- setNames(1, if (kind == "iv") "fit_dl" else "dl")
  out[[paste("split", kind, w, e)]] <- wald_of(m, v, rbind(pick(m, xl = 1)))
  out[[paste("slopes", kind, w, e)]] <- wald_of(m, v, rbind(pick(m, xl = 1), pick(m, dl)))
}
m <- feols(y ~ region * (x + d), p)
out$three_groups <- wald_of(m, ~firm, rbind(pick(m, `regionNorth:x` = 1), pick(m, `regionSouth:x` = 1)))
m <- glm(yes ~ late * (x + d), binomial, p, control = glm.control(1e-14))
out$logit <- wald_of(m, vcovCL(m, p$firm, type = "HC1"), rbind(pick(m, `late:x` = 1)), df = 1e15)

outcomes <- c("y", "d", "count", "size", "yes")
out$holm <- list(p_value = p.adjust(sapply(outcomes, function(y)
  pvalue(feols(as.formula(paste(y, "~ z2")), p, "hetero"))["z2"]), "holm"))

m <- feols(x ~ yes, p, ~firm, weights = ~w)
# Wooldridge's robust score test: G less the residual sum of squares of ones on the clusters' scores.
centred <- resid(lm(model.matrix(~ x + z1 + region, p)[, -1] ~ 1, weights = p$w))
scores <- rowsum(p$w * resid(lm(yes ~ 1, p, weights = w)) * centred, p$firm)
joint <- nrow(scores) - deviance(lm(rep(1, nrow(scores)) ~ 0 + scores))
spread <- sapply(0:1, function(g) with(p[p$yes == g, ], cov.wt(cbind(x), w, method = "ML")$cov * length(x) / (length(x) - 1)))
out$balance <- list(means = cumsum(coef(m)), std_error = se(m)[2], p_value = pvalue(m)[2],
  standardised = coef(m)[2] / sqrt(mean(spread)), joint = pchisq(joint, 4, lower.tail = FALSE))

lines <- sapply(names(out), function(k) paste0(toJSON(k, auto_unbox = TRUE), ": ",
  toJSON(lapply(out[[k]], unname), digits = I(10), auto_unbox = TRUE)))
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), "tables.json")
