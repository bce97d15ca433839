// What every response-time model needs.
functions {
  /**
   * The time spent deciding. At or below the shift it is so short that densities and CDFs are
   * exactly 0, while their gradients stay finite.
   */
  vector decision_times(vector rt, vector ter) {
    vector[rows(rt)] gap = rt - ter;
    return 0.5 * (gap + abs(gap)) + 1e-100;
  }

  /** The log of the standard normal CDF, precise far into the lower tail. */
  real log_phi(real z) {
    if (z > 0) return log1m(0.5 * erfc(z / sqrt2()));
    if (z > -37) return log(0.5 * erfc(-z / sqrt2()));
    real s = inv_square(z);
    return -0.5 * (square(z) + log(2 * pi())) - log(-z) + log1p(s * (-1 + s * (3 + s * (-15 + s * 105))));
  }
}
