// /// model
// kind = "learner"
// title = "Prospect Valence Learning model of the Iowa Gambling Task, with the decay rule"
// description = """
// A card's net outcome x has the utility u = x^alpha if x >= 0, and -lambda (-x)^alpha otherwise.
// Expectancies start at 0. After each trial every deck's is multiplied by A, and then the chosen deck's gains u,
// so a larger A means a longer memory. Choices are a softmax of (3^c - 1) E.
//
// With alpha and lambda near 0 the model only repeats its choices. For some people that fits as well as learning
// payoffs does, so their posteriors have two modes, and sampling is slow. The probit links keep those modes close."""
// citation = "Ahn et al. (2008)"
// task = "gambling"
// states = ["expectancy"]
//
// [columns]
// deck = { type = "choice", options = ["A", "B", "C", "D"] }
// net = { type = "net", scale = 100 }
//
// [parameters]
// A = { label = "retention of expectancies", lower = 0, upper = 1, prior = "beta(2, 1.5)", sd_prior = "normal(0, 1.5)" }
// alpha = { label = "outcome sensitivity", lower = 0, upper = 2, link = "probit", prior = "gamma(1.5, 3)", sd_prior = "gamma(6, 6)", term_sd_prior = "normal(0, 0.6)" }
// lambda = { label = "loss aversion", lower = 0, upper = 10, link = "probit", prior = "gamma(1.5, 1.25)", sd_prior = "gamma(6, 6)", term_sd_prior = "normal(0, 0.6)" }
// c = { label = "response consistency", lower = 0, upper = 5, prior = "gamma(2, 3)" }
//
// [presets.hbayesdm]
// description = "hBayesDM's priors and links, and so its posterior. They hold people close to the group."
// parameters.A = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// parameters.alpha = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// parameters.lambda = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// parameters.c = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// ///
functions {
  #include payoffs.stan

  /** @param expectancy A row for each person and a column for each deck. */
  matrix pvl_decay_logits(matrix expectancy, matrix sensitivity) {
    return sensitivity .* expectancy;
  }

  /** @param chosen 1 for the chosen deck and 0 for the others. */
  matrix pvl_decay_learn(matrix expectancy, data matrix chosen, vector utility, matrix A) {
    return A .* expectancy + diag_pre_multiply(utility, chosen);
  }
}
