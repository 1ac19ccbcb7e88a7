# glmnet's values for tests/models/test_penalised.py. Run it in this folder.
suppressMessages({ library(glmnet); library(jsonlite) })
tight <- list(thresh = 1e-22, maxit = 1e8, fdev = 0, devmax = 1, epsnr = 1e-12, mxitnr = 1000)
do.call(glmnet.control, tight)
p <- read.csv("panel.csv"); wide <- read.csv("wide.csv")
outcomes <- c(gaussian = "y", binomial = "yes", poisson = "count")
tall <- cbind(as.matrix(p[c("x", "d", "z1", "z2", "size")]), model.matrix(~ 0 + region, p))
wide$yes <- as.numeric(wide$y > median(wide$y)); wide$count <- round(abs(wide$y))
# Exact copies, and a category whose four levels are equally common.
even <- p[1:312, ]
tied <- cbind(even$x, even$x, -2 * even$d, even$d, model.matrix(~ 0 + factor(0:311 %% 4)))
designs <- list(tall = list(p, tall, NULL), weighted = list(p, tall, p$w),
                wide = list(wide, as.matrix(wide[1:130]), NULL), tied = list(even, tied, NULL))
out <- list()
for (design in names(designs)) for (family in names(outcomes)) for (alpha in c(1, 0.4, 0)) {
  d <- designs[[design]]; x <- d[[2]]; y <- d[[1]][[outcomes[family]]]
  top <- glmnet(x, y, family, d[[3]])$lambda[1]
  lambda <- signif(top * if (design == "wide") 0.3 else 0.02, 3) * if (alpha == 0) 10 else 1
  fit <- glmnet(x, y, family, d[[3]], alpha = alpha, lambda = lambda * 2^(4:0))
  out[[paste(design, family, alpha)]] <- list(
    lambda = lambda, estimate = as.vector(coef(fit)[, 5]), deviance = deviance(fit)[5])
}
top <- glmnet(tall, p$yes, "binomial")$lambda[1]
cv <- cv.glmnet(tall, p$yes, family = "binomial", lambda = top * 10^seq(0, -3, length = 100), foldid = p$fold)
out$cv <- list(cv = cv$lambda.min, one_se = cv$lambda.1se, deviance = cv$cvm)
# glmnet rescales its penalty factors to a mean of 1, here by 8/7.
kept <- glmnet(tall, p$count, "poisson", p$w, offset = log(p$size), alpha = 0.5, lambda = 0.1 * 7 / 8,
               penalty.factor = c(1, 1, 0, 1, 1, 1, 1, 1))
out$kept <- list(estimate = as.vector(coef(kept)))

lines <- sapply(names(out), function(k)
  paste0(toJSON(k, auto_unbox = TRUE), ": ", toJSON(out[[k]], digits = I(9), auto_unbox = TRUE)))
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), "penalised.json")
