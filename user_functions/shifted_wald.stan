// /// model
// kind = "distribution"
// title = "Shifted Wald response times"
// description = """
// Evidence drifts at rate v, with unit noise, to one boundary a. The response comes ter later."""
// citation = "Wetzels, Lee & Wagenmakers (2010), Behavior Research Methods 42, 884-897"
// task = "response_times"
//
// [columns]
// rt = { type = "response_time" }
//
// [parameters]
// v = { label = "drift rate", unit = "1/s", lower = 0, prior = "lognormal(1.2, 0.7)", sd_prior = "normal(0, 0.5)", aliases = ["drift", "gamma"] }
// a = { label = "boundary", lower = 0, prior = "lognormal(0, 0.7)", sd_prior = "normal(0, 0.5)", aliases = ["alpha", "bs"] }
// ter = { label = "non-decision time", unit = "s", lower = 0, prior = "lognormal(-1, 0.8)", sd_prior = "normal(0, 0.5)", role = "shift", aliases = ["t", "t0", "ndt", "tau", "theta"] }
//
// [presets.wetzels2010]
// description = "The tutorial's model: flat priors, people normal on the natural scale, no contaminants."
// contaminants = false
// parameters.v = { link = "identity", prior = "uniform(0, 10)", sd_prior = "uniform(0, 5)" }
// parameters.a = { link = "identity", prior = "uniform(0, 10)", sd_prior = "uniform(0, 5)" }
// parameters.ter = { link = "identity", prior = "uniform(0, 1)", sd_prior = "uniform(0, 1)" }
// ///
functions {
  #include "timing.stan"

  /** @return The log density of each time. */
  vector shifted_wald_log_densities(vector rt, vector v, vector a, vector ter) {
    vector[rows(rt)] x = decision_times(rt, ter);
    vector[rows(rt)] root = sqrt(x);
    vector[rows(rt)] height = a ./ root;
    return log(height ./ x) - 0.5 * (square(height - v .* root) + log(2 * pi()));
  }

  /** @return The log probability of a response by time rt. */
  real shifted_wald_lcdf(real rt, real v, real a, real ter) {
    if (rt <= ter) return negative_infinity();
    real x = rt - ter;
    return log_sum_exp(log_phi((v * x - a) / sqrt(x)),
                       2 * a * v + log_phi(-(v * x + a) / sqrt(x)));
  }

  /** @return The log probability of no response by time rt. */
  real shifted_wald_lccdf(real rt, real v, real a, real ter) {
    if (rt <= ter) return 0;
    real x = rt - ter;
    return log_diff_exp(log_phi((a - v * x) / sqrt(x)),
                        2 * a * v + log_phi(-(v * x + a) / sqrt(x)));
  }

  /** For `rt ~ shifted_wald(v, a, ter)` in any program. */
  real shifted_wald_lpdf(real rt, real v, real a, real ter) {
    return rt > ter ? shifted_wald_log_densities([rt]', [v]', [a]', [ter]')[1] : negative_infinity();
  }

  /** An exact draw (Michael, Schucany & Haas, 1976), in a form that is stable for tiny drifts. */
  real shifted_wald_rng(real v, real a, real ter) {
    real mean_time = a / v;
    real spread = square(std_normal_rng()) / (2 * a * v);
    real ratio = 1 + spread + sqrt(spread * (spread + 2));
    return ter + (uniform_rng(0, 1 + ratio) < ratio ? mean_time / ratio : mean_time * ratio);
  }
}
