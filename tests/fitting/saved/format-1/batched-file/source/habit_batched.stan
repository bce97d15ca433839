// /// model
// kind = "learner"
// prefix = "habit"
// states = ["value", "habit", "average"]
//
// [columns]
// stake = { type = "real", role = "given", example = 1.5 }
// arm = { type = "choice" }
// reward = { type = "real" }
//
// [parameters]
// rate = { lower = 0, upper = 1, prior = "beta(2, 3)" }
// hope = { prior = "normal(0.5, 0.5)", sd_prior = "normal(0, 0.5)" }
// noise = { lower = 0, prior = "lognormal(-1, 0.5)" }
// ///
functions {// habit_plain.stan in the batched form.

  matrix habit_start_value(int n_options, vector hope) {
    return rep_matrix(hope, n_options);
  }
  matrix habit_start_average(int n_rows) {
    return rep_matrix(0.25, n_rows, 1);
  }
  vector habit_precision(vector noise) {
    return inv(noise);
  }
  matrix habit_appeal(matrix value, data vector stake, vector precision) {
    return diag_pre_multiply(stake .* precision, value);
  }
  matrix habit_logits(matrix appeal, matrix habit) {
    return appeal + habit;
  }
  vector habit_surprise(matrix value, matrix average, data matrix chosen, data vector reward) {
    return reward - average[:, 1] - rows_dot_product(chosen, value);
  }
  matrix habit_learn_value(matrix value, data matrix chosen, vector surprise, vector rate) {
    return value + diag_pre_multiply(rate .* surprise, chosen);
  }
  matrix habit_learn_habit(matrix habit, matrix value, data matrix chosen) {
    return 0.5 * habit + chosen .* value;
  }
  matrix habit_learn_average(matrix average, data vector reward) {
    return average + 0.1 * (rep_matrix(reward, 1) - average);
  }
}
