// /// model
// kind = "learner"
// title = "Value-Plus-Perseverance model of the Iowa Gambling Task"
// description = """
// A card's net outcome x has the utility u = x^alpha if x >= 0, and -lambda (-x)^alpha otherwise.
// The chosen deck's expectancy moves towards it: E += A (u - E). Every deck's perseverance S is multiplied by K,
// and then the chosen deck's gains eps_pos if x >= 0, and eps_neg otherwise. Both start at 0.
// Choices are a softmax of (3^c - 1) (w E + (1 - w) S).
//
// The data cannot tell c, w and the size of the eps apart, so the default priors give perseverance its unit: people's
// sd of eps_pos is near 1. Where A is small it trades off against c too. Interpret these five only together."""
// citation = "Worthy, Pang & Byrne (2013)"
// task = "gambling"
// states = ["expectancy", "perseverance"]
//
// [columns]
// deck = { type = "choice", options = ["A", "B", "C", "D"] }
// net = { type = "net", scale = 100 }
//
// [parameters]
// A = { label = "learning rate", lower = 0, upper = 1, prior = "beta(1, 5)", sd_prior = "gamma(6, 6)", term_sd_prior = "normal(0, 1)" }
// alpha = { label = "outcome sensitivity", lower = 0, upper = 2, prior = "gamma(2, 3)" }
// lambda = { label = "loss aversion", lower = 0, upper = 10, prior = "gamma(2, 1.25)" }
// c = { label = "response consistency", lower = 0, upper = 5, prior = "gamma(10, 4.5)", sd_prior = "normal(0, 0.5)" }
// eps_pos = { label = "perseverance after a gain", prior = "normal(0, 2)", sd_prior = "gamma(40, 40)", term_sd_prior = "normal(0, 1)" }
// eps_neg = { label = "perseverance after a loss", prior = "normal(0, 2)", sd_prior = "gamma(4, 4)", term_sd_prior = "normal(0, 1)" }
// K = { label = "retention of perseverance", lower = 0, upper = 1, prior = "beta(2, 2)" }
// w = { label = "weight of expectancies", lower = 0, upper = 1, prior = "beta(6, 1.5)", sd_prior = "normal(0, 0.3)" }
//
// [presets.hbayesdm]
// description = "hBayesDM's priors and links, and so its posterior. They hold people close to the group."
// parameters.A = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// parameters.alpha = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// parameters.lambda = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// parameters.c = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// parameters.eps_pos = { prior = "normal(0, 1)", sd_prior = "cauchy(0, 1)" }
// parameters.eps_neg = { prior = "normal(0, 1)", sd_prior = "cauchy(0, 1)" }
// parameters.K = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// parameters.w = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// ///
functions {
  #include payoffs.stan

  vector vpp_expectancy_weight(vector sensitivity, vector w) {
    return sensitivity .* w;
  }

  vector vpp_perseverance_weight(vector sensitivity, vector w) {
    return sensitivity .* (1 - w);
  }

  /** Each matrix has a row for each person and a column for each deck. */
  matrix vpp_logits(matrix expectancy, matrix perseverance, matrix expectancy_weight, matrix perseverance_weight) {
    return expectancy_weight .* expectancy + perseverance_weight .* perseverance;
  }

  /** @param chosen 1 for the chosen deck and 0 for the others. */
  vector vpp_prediction_error(matrix expectancy, data matrix chosen, vector utility) {
    return utility - rows_dot_product(chosen, expectancy);
  }

  matrix vpp_learn_expectancy(matrix expectancy, data matrix chosen, vector prediction_error, vector A) {
    return expectancy + diag_pre_multiply(A .* prediction_error, chosen);
  }

  matrix vpp_learn_perseverance(matrix perseverance, data matrix chosen, data vector lost, vector eps_pos,
                                vector eps_neg, matrix K) {
    return K .* perseverance + diag_pre_multiply(eps_pos + lost .* (eps_neg - eps_pos), chosen);
  }
}
