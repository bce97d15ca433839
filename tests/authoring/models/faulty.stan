// A normal distribution with a choice of mistakes. `fault` is data, so they share one compile.
// /// model
// kind = "distribution"
//
// [columns]
// y = { type = "real" }
//
// [parameters]
// mu = { prior = "normal(0, 3)", sd_prior = "normal(0, 1)" }
// sigma = { lower = 0, prior = "lognormal(0, 1)" }
// fault = { fixed = 0 }
// ///
functions {
  real faulty_lpdf(real y, real mu, real sigma, real fault) {
    real kernel = -0.5 * square((y - mu) / sigma);
    if (fault == 1) return kernel - log(sigma);
    if (fault == 2) return kernel - 0.5 * log(2 * pi());
    if (fault == 6 && y < 0) reject("y is negative");
    if (fault == 8) return log(exp(normal_lpdf(y | mu, sigma)) + 1e-6);
    return kernel - log(sigma) - 0.5 * log(2 * pi());
  }

  real faulty_rng(real mu, real sigma, real fault) {
    if (fault == 3) return double_exponential_rng(mu, sigma / sqrt2());  // the right mean and sd
    if (fault == 7) return normal_rng(sigma, abs(mu));
    return normal_rng(mu, sigma);
  }

  real faulty_lcdf(real y, real mu, real sigma, real fault) {
    if (fault == 4) return logistic_lcdf(y | mu, sigma / 1.702);  // never out by more than 0.01
    if (fault == 5) return normal_lccdf(y | mu, sigma);
    return normal_lcdf(y | mu, sigma);
  }
}
