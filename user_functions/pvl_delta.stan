// /// model
// kind = "learner"
// title = "Prospect Valence Learning model of the Iowa Gambling Task, with the delta rule"
// description = """
// A card's net outcome x has the utility u = x^alpha if x >= 0, and -lambda (-x)^alpha otherwise.
// Expectancies start at 0, and the chosen deck's moves towards the utility: E += A (u - E).
// Choices are a softmax of (3^c - 1) E."""
// citation = "Ahn et al. (2008)"
// task = "gambling"
// states = ["expectancy"]
//
// [columns]
// deck = { type = "choice", options = ["A", "B", "C", "D"] }
// net = { type = "net", scale = 100 }
//
// [parameters]
// A = { label = "learning rate", lower = 0, upper = 1, prior = "beta(1, 2)", sd_prior = "gamma(2, 0.4)", term_sd_prior = "normal(0, 2.5)" }
// alpha = { label = "outcome sensitivity", lower = 0, upper = 2, prior = "gamma(2, 3)", sd_prior = "normal(0, 1.5)", term_sd_prior = "normal(0, 1)" }
// lambda = { label = "loss aversion", lower = 0, upper = 10, prior = "gamma(2, 1.25)", sd_prior = "gamma(2, 0.8)", term_sd_prior = "normal(0, 1)" }
// c = { label = "response consistency", lower = 0, upper = 5, prior = "gamma(2, 0.5)", sd_prior = "gamma(2, 0.7)", term_sd_prior = "normal(0, 1)" }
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
  matrix pvl_delta_logits(matrix expectancy, matrix sensitivity) {
    return sensitivity .* expectancy;
  }

  /** @param chosen 1 for the chosen deck and 0 for the others. */
  vector pvl_delta_prediction_error(matrix expectancy, data matrix chosen, vector utility) {
    return utility - rows_dot_product(chosen, expectancy);
  }

  matrix pvl_delta_learn(matrix expectancy, data matrix chosen, vector prediction_error, vector A) {
    return expectancy + diag_pre_multiply(A .* prediction_error, chosen);
  }
}
