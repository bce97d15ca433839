// /// model
// kind = "distribution"
//
// [columns]
// rt = { type = "response_time" }
// response = { type = "choice", options = ["left", "right"] }
// stimulus = { type = "choice", role = "given" }
//
// [parameters]
// advantage = { lower = 0, prior = "lognormal(-1, 0.5)" }
// spread = { lower = 0, prior = "lognormal(-2, 1.5)" }
// ter = { lower = 0, prior = "lognormal(-1.2, 0.5)", role = "shift" }
// ///
functions {// A choice and a time, in the plain form: a race of two lognormals, where the stimulus says which is faster.

  real race_lpdf(real rt, int response, int stimulus, real advantage, real spread, real ter) {
    real lead = response == stimulus ? advantage : -advantage;
    return lognormal_lpdf(rt - ter | -1 - lead / 2, spread) + std_normal_lcdf((-1 + lead / 2 - log(rt - ter)) / spread);
  }

  vector race_rng(int stimulus, real advantage, real spread, real ter) {
    real matching = lognormal_rng(-1 - advantage / 2, spread);
    real other = lognormal_rng(-1 + advantage / 2, spread);
    return [ter + fmin(matching, other), matching < other ? stimulus : 3 - stimulus]';
  }
}
