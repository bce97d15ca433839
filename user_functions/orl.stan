// /// model
// kind = "learner"
// title = "Outcome-Representation Learning model of the Iowa Gambling Task"
// description = """
// After a net outcome x >= 0 the rates (r, r') are (A_rew, A_pun), and after a loss they are swapped.
// The chosen deck's expectancy and win frequency learn at r: E += r (x - E) and F += r (sign(x) - F).
// The other decks' frequencies learn the opposite at r': F += r' (-sign(x) / 3 - F).
// The chosen deck's perseverance S is set to 1, and then every deck's is divided by 3^K. All three start at 0.
// Choices are a softmax of E + beta_f F + beta_p S."""
// citation = "Haines, Vassileva & Ahn (2018)"
// task = "gambling"
// states = ["expectancy", "frequency", "perseverance"]
//
// [columns]
// deck = { type = "choice", options = ["A", "B", "C", "D"] }
// net = { type = "net", scale = 100 }
//
// [parameters]
// A_rew = { label = "learning rate for rewards", lower = 0, upper = 1, prior = "beta(1, 2)", sd_prior = "normal(0, 2)", term_sd_prior = "normal(0, 1)" }
// A_pun = { label = "learning rate for punishments", lower = 0, upper = 1, prior = "beta(1, 2)", sd_prior = "normal(0, 2)", term_sd_prior = "normal(0, 1)" }
// K = { label = "decay of perseverance", lower = 0, upper = 5, prior = "gamma(1.5, 0.4)", sd_prior = "normal(0, 2)", term_sd_prior = "normal(0, 1)" }
// beta_f = { label = "weight of win frequency", prior = "normal(0, 5)", sd_prior = "normal(0, 4)", term_sd_prior = "normal(0, 3)" }
// beta_p = { label = "weight of perseverance", prior = "normal(0, 15)", sd_prior = "normal(0, 12)", term_sd_prior = "normal(0, 5)" }
//
// [presets.hbayesdm]
// description = "hBayesDM's priors and links, and so its posterior. They hold people close to the group."
// parameters.A_rew = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// parameters.A_pun = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// parameters.K = { link = "probit", link_prior = "normal(0, 1)", sd_prior = "normal(0, 0.2)" }
// parameters.beta_f = { prior = "normal(0, 1)", sd_prior = "cauchy(0, 1)" }
// parameters.beta_p = { prior = "normal(0, 1)", sd_prior = "cauchy(0, 1)" }
// ///
functions {
  #include payoffs.stan

  /** Each matrix has a row for each person and a column for each deck. */
  matrix orl_logits(matrix expectancy, matrix frequency, matrix perseverance, matrix beta_f, matrix beta_p) {
    return expectancy + beta_f .* frequency + beta_p .* perseverance;
  }

  /** @param chosen 1 for the chosen deck and 0 for the others. */
  vector orl_prediction_error(matrix expectancy, data matrix chosen, data vector net) {
    return net - rows_dot_product(chosen, expectancy);
  }

  vector orl_rate_gap(vector A_rew, vector A_pun) {
    return A_rew - A_pun;
  }

  /** @return 1 for the decks that learn at A_rew: the others after a loss, and otherwise the chosen one. */
  matrix orl_rewarded(data matrix chosen, data matrix lost) {
    return abs(chosen - lost);
  }

  matrix orl_rate(data matrix rewarded, matrix rate_gap, matrix A_pun) {
    return A_pun + rate_gap .* rewarded;
  }

  matrix orl_learn_expectancy(matrix expectancy, data matrix chosen, vector prediction_error, matrix rate) {
    return expectancy + rate .* diag_pre_multiply(prediction_error, chosen);
  }

  matrix orl_frequency_target(data matrix chosen, data matrix gained, data matrix lost) {
    return (gained - lost) .* (chosen - (1 - chosen) / 3);
  }

  matrix orl_learn_frequency(matrix frequency, data matrix frequency_target, matrix rate) {
    return frequency + rate .* (frequency_target - frequency);
  }

  /** @return 1 / 3^K. */
  vector orl_retention(vector K) {
    return inv(1 + power_of_three_less_one(K));
  }

  matrix orl_learn_perseverance(matrix perseverance, data matrix chosen, matrix retention) {
    return retention .* (chosen + (1 - chosen) .* perseverance);
  }
}
