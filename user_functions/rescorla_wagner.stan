// /// model
// kind = "learner"
// title = "Rescorla-Wagner learning in bandit and reversal tasks"
// description = """
// There may be any number of options. Their values start at Q0, and the chosen option's moves towards the reward:
// Q += a (reward - Q). Choices are a softmax of beta Q. With `--free a_neg`, negative prediction errors have their
// own rate. The priors suit rewards about 1 apart, such as 0 and 1; divide larger ones with `--payoff-scale`."""
// citation = "Rescorla & Wagner (1972)"
// states = ["value"]
//
// [columns]
// choice = { type = "choice" }
// reward = { type = "net", scale = 1 }
//
// [parameters]
// a = { label = "learning rate", lower = 0, upper = 1, prior = "beta(1.5, 2)", sd_prior = "normal(0, 3)", term_sd_prior = "normal(0, 1)" }
// a_neg = { label = "learning rate for negative errors", lower = 0, upper = 1, prior = "beta(1.5, 2)", sd_prior = "normal(0, 3)", term_sd_prior = "normal(0, 1)", fixed = "a" }
// beta = { label = "inverse temperature", lower = 0, prior = "lognormal(1, 1)" }
// Q0 = { label = "starting value", prior = "normal(0, 1)", sd_prior = "normal(0, 0.5)", fixed = 0 }
// ///
functions {
  matrix rescorla_wagner_start(matrix Q0) {
    return Q0;
  }

  /** @param value A row for each person and a column for each option. */
  matrix rescorla_wagner_logits(matrix value, matrix beta) {
    return beta .* value;
  }

  /** @param chosen 1 for the chosen option and 0 for the others. */
  vector rescorla_wagner_prediction_error(matrix value, data matrix chosen, data vector reward) {
    return reward - rows_dot_product(chosen, value);
  }

  vector rescorla_wagner_mean_rate(vector a, vector a_neg) {
    return 0.5 * (a + a_neg);
  }

  vector rescorla_wagner_asymmetry(vector a, vector a_neg) {
    return 0.5 * (a - a_neg);
  }

  /** The step is a times a positive error, and a_neg times a negative one. */
  matrix rescorla_wagner_learn(matrix value, data matrix chosen, vector prediction_error, vector mean_rate,
                               vector asymmetry) {
    return value + diag_pre_multiply(mean_rate .* prediction_error + asymmetry .* abs(prediction_error), chosen);
  }
}
