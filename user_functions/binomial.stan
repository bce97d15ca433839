// /// model
// kind = "distribution"
// title = "Successes in a number of attempts"
// description = "Each of n attempts succeeds with probability theta, and k of them do."
// citation = "Wetzels, Lee & Wagenmakers (2010), Behavior Research Methods 42, 884-897"
// prefix = "successes"  # binomial_lpmf is Stan's own
//
// [columns]
// k = { type = "count", label = "successes", upper = "n" }
// n = { type = "count", label = "attempts", example = 10 }
//
// [parameters]
// theta = { label = "rate of success", lower = 0, upper = 1, prior = "uniform" }
// ///
functions {
  /** @return The log probability of k successes in n attempts. */
  real successes_lpmf(int k, int n, real theta) {
    real log_mass = lchoose(n, k);
    // Leaving out the empty terms avoids 0 * log(0) at a rate of 0 or 1.
    if (k > 0) log_mass += k * log(theta);
    if (k < n) log_mass += (n - k) * log1m(theta);
    return log_mass;
  }

  /** @return A number of successes. */
  int successes_rng(int n, real theta) {
    int k = 0;
    for (attempt in 1:n) k += uniform_rng(0, 1) < theta;
    return k;
  }
}
