// The standard normal distribution, precise far into its tails.
functions {
  #include "clamps.stan"
  #include "timing.stan"

  /** @return The upper tail's probability, which underflows to 0 beyond z = 37. */
  vector upper_tails(vector z) {
    return 0.5 * erfc(sqrt(0.5) * z);
  }

  /** @return The Mills ratio times z, by its asymptotic series. For z of 30 or more. */
  vector far_mills_series(vector z) {
    vector[rows(z)] s = inv_square(z);
    return 1 - s .* (1 - s .* (3 - s .* (15 - 105 * s)));
  }

  /** @return The Mills ratio: the upper tail's probability over the density. For z above -37. */
  vector mills_ratios(vector z) {
    vector[rows(z)] room = 30 - z;
    vector[rows(z)] near = 30 - positive_part(room);
    vector[rows(z)] ratio = sqrt(2 * pi()) * upper_tails(near) .* exp(0.5 * square(near));
    if (any_negative(room)) {
      vector[rows(z)] far = 30 + 0.5 * (abs(room) - room);
      ratio = 30 / sum(far_mills_series([30]')) * (ratio .* far_mills_series(far) ./ far);
    }
    return ratio;
  }

  /** @return The log of the CDF for each element. */
  vector log_phis(vector z) {
    vector[rows(z)] room = z + 30;
    vector[rows(z)] near = 30 - positive_part(room);
    vector[rows(z)] result = log(upper_tails(near));
    if (any_negative(room)) {
      vector[rows(z)] far = 30 + 0.5 * (abs(room) - room);
      result = result + log(far_mills_series(far) ./ far) - 0.5 * (square(far) - 900)
               - log(sum(far_mills_series([30]')) / 30);
    }
    return result;
  }

  /** The log CDF of any normal. Stan copies a function's body to each call unless, as now, its name is shared. */
  real log_phi(real x, real centre, real spread) {
    return log_phi((x - centre) / spread);
  }

  /** @return The log density. */
  real log_bell(real z) {
    return -0.5 * (square(z) + log(2 * pi()));
  }

  /** @return The log probability within half_width of middle, however narrow or remote the interval is. */
  real log_phi_around(real middle, real half_width) {
    real far = abs(middle);
    if (half_width * (1 + far) < 1e-3) {
      return log(2 * half_width) + log_bell(far) + log1p(square(half_width) * (square(far) - 1) / 6);
    }
    return log_diff_exp(log_phi(half_width - far), log_phi(-half_width - far));
  }
}
