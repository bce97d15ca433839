// The shifted Wald for one observation at a time, as a newcomer would write it.
// /// model
// kind = "distribution"
//
// [columns]
// rt = { type = "response_time" }
//
// [parameters]
// v = { lower = 0, prior = "lognormal(1.2, 0.7)" }
// a = { lower = 0, prior = "lognormal(0, 0.7)" }
// ter = { lower = 0, prior = "lognormal(-1.2, 0.5)", role = "shift" }
// ///
functions {
  real plain_wald_lpdf(real rt, real v, real a, real ter) {
    real x = rt - ter;
    return log(a) - 1.5 * log(x) - 0.5 * square(a - v * x) / x - 0.5 * log(2 * pi());
  }

  real plain_wald_rng(real v, real a, real ter) {
    real spread = square(std_normal_rng()) / (2 * a * v);
    real ratio = 1 + spread + sqrt(spread * (spread + 2));
    return ter + a / v * (uniform_rng(0, 1 + ratio) < ratio ? 1 / ratio : ratio);
  }
}
