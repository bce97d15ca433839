// /// model
// kind = "distribution"
// title = "Shifted lognormal response times"
// description = """
// After a shift ter, the log of the remaining time in seconds is normal:
//
//     log(t - ter) ~ Normal(mu, sigma)
//
// The median time is ter + exp(mu). An effect on mu multiplies the time beyond the shift."""
// task = "response_times"
//
// [columns]
// rt = { type = "response_time" }
//
// [parameters]
// mu = { label = "mean of the log time beyond the shift", prior = "normal(-1.2, 0.8)", sd_prior = "normal(0, 1)" }
// sigma = { label = "sd of the log time beyond the shift", lower = 0, prior = "lognormal(-0.7, 0.5)", sd_prior = "normal(0, 0.5)" }
// ter = { label = "shift", unit = "s", lower = 0, prior = "lognormal(-1, 0.8)", role = "shift", aliases = ["t", "t0", "ndt", "shift"] }
// ///
functions {
  #include "clamps.stan"
  #include "timing.stan"

  /** @return The log density of each time. */
  vector shifted_lognormal_log_densities(vector rt, vector mu, vector sigma, vector ter) {
    vector[rows(rt)] x = decision_times(rt, ter);
    vector[rows(rt)] log_x = log(x);
    return log_zero_where_clamped(x) - log_x - log(sigma) - 0.5 * (square((log_x - mu) ./ sigma) + log(2 * pi()));
  }

  /** For `rt ~ shifted_lognormal(mu, sigma, ter)` in any program. */
  real shifted_lognormal_lpdf(real rt, real mu, real sigma, real ter) {
    return rt > ter ? lognormal_lpdf(rt - ter | mu, sigma) : negative_infinity();
  }

  /** @return The log probability of a response by time rt. */
  real shifted_lognormal_lcdf(real rt, real mu, real sigma, real ter) {
    if (rt <= ter) return negative_infinity();
    return log_phi((log(rt - ter) - mu) / sigma);
  }

  /** @return The log probability of no response by time rt. */
  real shifted_lognormal_lccdf(real rt, real mu, real sigma, real ter) {
    if (rt <= ter) return 0;
    return log_phi((mu - log(rt - ter)) / sigma);
  }

  /** @return A time. */
  real shifted_lognormal_rng(real mu, real sigma, real ter) {
    return ter + lognormal_rng(mu, sigma);
  }
}
