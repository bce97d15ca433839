// /// model
// kind = "learner"
// title = "Expectancy Valence model of the Iowa Gambling Task"
// description = """
// A card's valence is (1 - w) win - w loss. The chosen deck's expectancy moves towards it at rate a.
// After t trials, choices are a softmax of (t / 10)^c times the expectancies."""
// citation = "Busemeyer & Stout (2002), Psychological Assessment 14, 253-262"
// task = "gambling"
// states = ["expectancy"]
//
// [columns]
// deck = { type = "choice", options = ["A", "B", "C", "D"] }
// win = { type = "win", scale = 100 }
// loss = { type = "loss", scale = 100 }
//
// [parameters]
// w = { label = "attention to losses", lower = 0, upper = 1, prior = "uniform" }
// a = { label = "updating rate", lower = 0, upper = 1, prior = "uniform", sd_prior = "normal(0, 4)", term_sd_prior = "normal(0, 1)" }
// c = { label = "response consistency", lower = -2, upper = 2, prior = "uniform", sd_prior = "normal(0, 15)", term_sd_prior = "normal(0, 1)" }
//
// [presets.wetzels2010]
// description = "The tutorial's model: flat priors, and c between -5 and 5."
// parameters.w = { prior = "uniform" }
// parameters.a = { prior = "uniform", sd_prior = "normal(0, 1)" }
// parameters.c = { lower = -5, upper = 5, prior = "uniform", sd_prior = "normal(0, 1)" }
// ///
functions {
  /**
   * @param expectancy A row for each person and a column for each deck.
   * @param completed The number of trials already played. The first choice is uniform.
   */
  matrix ev_logits(matrix expectancy, int completed, vector c) {
    return diag_pre_multiply(exp(c * (log(max(completed, 1)) - log(10))), expectancy);
  }

  /**
   * @param chosen 1 for the chosen deck and 0 for the others.
   * @param loss The size of the loss, so zero or positive.
   * @return The card's valence less the chosen deck's expectancy.
   */
  vector ev_prediction_error(matrix expectancy, data matrix chosen, data vector win, data vector loss,
                             vector w) {
    return win - w .* (win + loss) - rows_dot_product(chosen, expectancy);
  }

  /** @return The expectancies after the outcome. */
  matrix ev_learn(matrix expectancy, data matrix chosen, vector prediction_error, vector a) {
    return expectancy + diag_pre_multiply(a .* prediction_error, chosen);
  }
}
