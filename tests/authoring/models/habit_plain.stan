// Three states of two sizes, custom starts, steps of both shapes, and a column known before the choice.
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
functions {
  vector habit_start_value(int n_options, real hope) {
    return rep_vector(hope, n_options);
  }
  vector habit_start_average() {
    return [0.25]';
  }
  real habit_precision(real noise) {
    return 1 / noise;
  }
  vector habit_appeal(vector value, real stake, real precision) {
    return stake * precision * value;
  }
  vector habit_logits(vector appeal, vector habit) {
    return appeal + habit;
  }
  real habit_surprise(vector value, vector average, int arm, real reward) {
    return reward - average[1] - value[arm];
  }
  vector habit_learn_value(vector value, vector chosen, real surprise, real rate) {
    return value + rate * surprise * chosen;
  }
  vector habit_learn_habit(vector habit, vector value, vector chosen) {
    return 0.5 * habit + chosen .* value;
  }
  vector habit_learn_average(vector average, real reward) {
    return average + 0.1 * (reward - average);
  }
}
