// /// model
// kind = "learner"
// title = "Value plus Sequential Exploration model of the Iowa Gambling Task"
// description = """
// A card's utility is u = win^theta - loss^theta. Exploitation weights X start at 0. After each trial every deck's
// is multiplied by delta, and then the chosen deck's gains u. Exploration weights Z start at phi. The chosen deck's
// drops to 0, and the others' recover: Z += alpha (phi - Z). Choices are a softmax of (3^c - 1) (X + Z)."""
// citation = "Ligneul (2019), PLoS Computational Biology 15, e1006989"
// task = "gambling"
// states = ["exploitation", "exploration"]
//
// [columns]
// deck = { type = "choice", options = ["A", "B", "C", "D"] }
// win = { type = "win", scale = 100 }
// loss = { type = "loss", scale = 100 }
//
// [parameters]
// theta = { label = "outcome sensitivity", lower = 0, upper = 1, prior = "beta(1.5, 2)", sd_prior = "normal(0, 1.5)" }
// delta = { label = "retention of values", lower = 0, upper = 1, prior = "beta(2, 1.5)", sd_prior = "normal(0, 1.5)" }
// alpha = { label = "recovery rate of exploration", lower = 0, upper = 1, prior = "beta(2, 2)" }
// phi = { label = "exploration bonus", lower = -10, upper = 10, prior = "normal(0, 4)", sd_prior = "normal(0, 0.8)" }
// c = { label = "response consistency", lower = 0, upper = 5, prior = "gamma(2, 3)" }
// ///
functions {
  #include payoffs.stan

  matrix vse_start_exploration(matrix phi) {
    return phi;
  }

  /** Each matrix has a row for each person and a column for each deck. */
  matrix vse_logits(matrix exploitation, matrix exploration, matrix sensitivity) {
    return sensitivity .* (exploitation + exploration);
  }

  /** @param loss The size of the loss, so zero or positive. */
  matrix vse_log_amounts(data vector win, data vector loss) {
    return append_col(log_sizes(win), log_sizes(loss));
  }

  /** @return 1 for a win and -1 for a loss, or 0 where there is none. */
  matrix vse_amount_signs(data vector win, data vector loss) {
    return append_col(is_positive(win), -is_positive(loss));
  }

  /** @return win^theta - loss^theta. */
  vector vse_utility(data matrix amount_signs, data matrix log_amounts, vector theta) {
    return rows_dot_product(amount_signs, exp(diag_pre_multiply(theta, log_amounts)));
  }

  /** @param chosen 1 for the chosen deck and 0 for the others. */
  matrix vse_learn_exploitation(matrix exploitation, data matrix chosen, vector utility, matrix delta) {
    return delta .* exploitation + diag_pre_multiply(utility, chosen);
  }

  matrix vse_learn_exploration(matrix exploration, data matrix chosen, matrix alpha, matrix phi) {
    return (1 - chosen) .* (exploration + alpha .* (phi - exploration));
  }
}
