// The built-in ev in the plain form. With fault = 1 its gradient is NaN wherever a loss is zero.
// /// model
// kind = "learner"
// task = "gambling"
//
// [columns]
// deck = { type = "choice", options = ["A", "B", "C", "D"] }
// win = { type = "win", scale = 100 }
// loss = { type = "loss", scale = 100 }
//
// [parameters]
// w = { lower = 0, upper = 1, prior = "uniform" }
// a = { lower = 0, upper = 1, prior = "uniform" }
// c = { lower = -2, upper = 2, prior = "uniform" }
// fault = { fixed = 0 }
// ///
functions {
  vector plain_ev_logits(vector state, int completed, real c) {
    return pow(max(completed, 1) / 10.0, c) * state;
  }

  vector plain_ev_learn(vector state, int deck, real win, real loss, real w, real a, real fault) {
    real pain = fault == 1 ? exp(w * log(loss)) : w * loss;
    vector[4] updated = state;
    updated[deck] += a * ((1 - w) * win - pain - state[deck]);
    return updated;
  }
}
