// /// model
// kind = "distribution"
// title = "Ex-Wald response times"
// description = """
// Evidence drifts at rate v, with unit noise, to one boundary a. An exponential time with mean tau is added. With
// k = sqrt(v^2 - 2/tau), and F the CDF of a Wald time (see shifted-wald):
//
//     f(t) = exp(a (v - k) - t/tau) F(t | k, a) / tau
//
// Where v^2 < 2/tau, k is imaginary. The density is then computed through the Faddeeva function w, so no values are
// excluded:
//
//     f(t) = exp(-(a - v t)^2 / (2t)) Re w(|k| sqrt(t/2) + i a / sqrt(2t)) / tau
//
// As published the model has no shift, which makes v and a larger than the shifted Wald's. `--free ter` adds one."""
// citation = "Schwarz (2001)"
// task = "response_times"
//
// [columns]
// rt = { type = "response_time" }
//
// [parameters]
// v = { label = "drift rate", unit = "1/s", lower = 0, prior = "lognormal(2.4, 0.7)", sd_prior = "normal(0, 0.5)" }
// a = { label = "boundary", lower = 0, prior = "lognormal(1.6, 0.7)", sd_prior = "normal(0, 0.5)" }
// tau = { label = "mean of the exponential part", unit = "s", lower = 0, prior = "lognormal(-2, 0.8)" }
// ter = { label = "shift", unit = "s", lower = 0, prior = "lognormal(-1.7, 0.6)", role = "shift", fixed = 0, aliases = ["t0", "ndt", "shift"] }
// ///
functions {
  #include "normal_tails.stan"
  #include "shifted_wald.stan"

  /**
   * The real part of the Faddeeva function at x + iy, for y above 0, to ten digits: the midpoint rule for its
   * integral over a normal density, and the residue of the pole that the rule misses.
   */
  vector ex_wald_voigt(vector x, vector y) {
    int n = rows(x);
    vector[n] x_squared = square(x);
    vector[n] y_squared = square(y);
    vector[n] total = 0 * x;
    for (node in 1:8) {
      total = total + exp(-square(0.62 * (node - 0.5))) * (inv(square(x - 0.62 * (node - 0.5)) + y_squared)
                                                           + inv(square(x + 0.62 * (node - 0.5)) + y_squared));
    }
    vector[n] room = pi() / 0.62 - y;
    vector[n] depth = 2 * pi() / 0.62 * y;
    vector[n] damping = exp(-depth);
    vector[n] turn = 2 * pi() / 0.62 * x;
    vector[n] phase = 2 * (x .* y);
    vector[n] residue = exp(square(pi() / 0.62 - positive_part(room)) - x_squared - depth)
                        .* (cos(turn - phase) + damping .* cos(phase)) ./ (1 + damping .* (2 * cos(turn) + damping));
    return 0.62 / pi() * (y .* total) + 2 * residue;
  }

  /** @return The log density of each time. */
  vector ex_wald_log_densities(vector rt, vector v, vector a, vector tau, vector ter) {
    int n = rows(rt);
    vector[n] x = decision_times(rt, ter);
    vector[n] root = sqrt(x);
    // The tiny term keeps the gradient finite where the two forms meet.
    vector[n] k_squared = square(v) - 2 * inv(tau) + 1e-13;
    vector[n] k = sqrt(abs(k_squared));
    vector[n] moved = k .* root;
    vector[n] needed = a ./ root;
    vector[n] direct = moved - needed;
    vector[n] mirrored = -(moved + needed);
    vector[n] log_direct = log_phis(direct);
    vector[n] result = a .* (v - k) - x ./ tau + log_direct + log1p_exp(2 * (a .* k) + log_phis(mirrored) - log_direct);
    if (any_negative(k_squared)) {
      vector[n] is_real = above_zero(k_squared);
      vector[n] along = sqrt(0.5) * moved;
      vector[n] across = sqrt(0.5) * needed;
      vector[n] imaginary = log(ex_wald_voigt(along, across)) - 0.5 * square(needed - v .* root);
      result = is_real .* result + (1 - is_real) .* imaginary;
    }
    return result - log(tau);
  }

  /** For `rt ~ ex_wald(v, a, tau, ter)` in any program. */
  real ex_wald_lpdf(real rt, real v, real a, real tau, real ter) {
    if (rt <= ter) return negative_infinity();
    return sum(ex_wald_log_densities(rep_vector(rt, 1), rep_vector(v, 1), rep_vector(a, 1), rep_vector(tau, 1),
                                     rep_vector(ter, 1)));
  }

  /** The same with no shift. Sharing a name keeps Stan from copying the long body to each call. */
  real ex_wald_lpdf(real rt, real v, real a, real tau) {
    return ex_wald_lpdf(rt | v, a, tau, 0.0);
  }

  /** @return The log probability of a response by time rt. */
  real ex_wald_lcdf(real rt, real v, real a, real tau, real ter) {
    if (rt <= ter) return negative_infinity();
    real log_arrived = shifted_wald_lcdf(rt | v, a, ter);
    // Very early, the difference below has no digits left, and this is the share whose exponential part is over too.
    real early_share = 2 * square((rt - ter) / a) / tau;
    if (early_share < -1e-12 * log_arrived) return log_arrived + log(early_share);
    return log_diff_exp(log_arrived, log(tau) + ex_wald_lpdf(rt | v, a, tau, ter));
  }

  /** @return The log probability of no response by time rt: the Wald part is not over, or only it is. */
  real ex_wald_lccdf(real rt, real v, real a, real tau, real ter) {
    if (rt <= ter) return 0;
    return log_sum_exp(shifted_wald_lccdf(rt | v, a, ter), log(tau) + ex_wald_lpdf(rt | v, a, tau, ter));
  }

  /** @return A time. */
  real ex_wald_rng(real v, real a, real tau, real ter) {
    return shifted_wald_rng(v, a, ter) + tau * exponential_rng(1);
  }
}
