// How a belief about a binned quantity shows in three tasks (Franke et al., 2016).
//
// The densities take many beliefs end to end in one vector, an entry for each bin. Belief h has the
// entries starts[h] to starts[h + 1] - 1. The rngs take one belief.
functions {
  /** @return The sum of each belief's entries. */
  vector belief_sums(vector entries, data array[] int starts) {
    int n = rows(entries);
    return csr_matrix_times_vector(size(starts) - 1, n, ones_vector(n), linspaced_int_array(n, 1, n), starts, entries);
  }

  /** The gradient of `factor * x` is summed one element at a time, and takes several times as long. */
  vector belief_scaled(vector x, real factor) {
    return rep_vector(factor, rows(x)) .* x;
  }

  /**
   * Numbers: bin k is named with probability proportional to exp(a P[k]).
   *
   * @param named The entry that each answer fell in.
   * @param answerer The belief behind each answer.
   * @return The log probability of all the answers.
   */
  real belief_numbers_log_mass(data array[] int named, data array[] int answerer, vector P, real a,
                               data array[] int starts) {
    // P lies between 0 and 1, so centring it keeps exp finite for any a up to 1400.
    vector[rows(P)] logits = belief_scaled(P - 0.5, a);
    return sum(logits[named]) - sum(log(belief_sums(exp(logits), starts)[answerer]));
  }

  int belief_number_rng(vector P, real a) {
    return categorical_logit_rng(a * P);
  }

  /** @return 1 if the mode is nearer to the high bin, -1 if it is nearer to the low one, and else 0. */
  int belief_leaning(int mode, int low_bin, int high_bin) {
    int gap = abs(mode - low_bin) - abs(mode - high_bin);
    return (gap > 0) - (gap < 0);
  }

  /**
   * Comparisons: the bin nearer to the belief's mode is chosen with log odds 2 b. One mode serves all of a
   * belief's comparisons. It is drawn from softmax(sharpness P), and summed over here.
   *
   * @param agreeing For each entry as the mode, 1 plus the number of answers that chose the nearer bin.
   * @param opposing The same for the farther bin.
   * @return The log probability of all the answers, plus log 2 for each.
   */
  real belief_comparisons_log_mass(data array[] int agreeing, data array[] int opposing, vector P, real b,
                                   data real sharpness, data array[] int starts) {
    int most = max(max(agreeing), max(opposing));
    vector[most] counts = linspaced_vector(most, 0, most - 1);
    vector[rows(P)] modes = exp(sharpness * (P - 0.5));
    vector[rows(P)] joint = modes .* exp(counts * log(2 * inv_logit(2 * b)))[agreeing]
                                  .* exp(counts * log(2 * inv_logit(-2 * b)))[opposing];
    return sum(log(belief_sums(joint, starts))) - sum(log(belief_sums(modes, starts)));
  }

  int belief_mode_rng(vector P, real sharpness) {
    return categorical_logit_rng(sharpness * P);
  }

  /** @return 1 if the high bin is chosen. */
  int belief_comparison_rng(int mode, int low_bin, int high_bin, real b) {
    return bernoulli_logit_rng(2 * b * belief_leaning(mode, low_bin, high_bin));
  }

  /**
   * Sliders: log rating = scale + kappa log P + sigma noise, with a flat prior on each histogram's scale.
   * Solved for the belief, this lets a program sample the standard normal noise.
   *
   * @return log P, up to a constant for each belief.
   */
  vector belief_behind_ratings(vector log_ratings, vector noise, real sigma, real kappa) {
    return belief_scaled(log_ratings - belief_scaled(noise, sigma), inv(kappa));
  }

  /** @param log_weights log P plus scale / kappa. */
  vector belief_log_ratings_rng(vector log_weights, real sigma, real kappa) {
    return to_vector(normal_rng(kappa * log_weights, sigma));
  }

  /** Sliders as published: the logit of each normalised rating is normal around kappa logit P. */
  real belief_shares_log_density(data vector logit_shares, vector logit_P, real sigma, real kappa) {
    return normal_lpdf(logit_shares | belief_scaled(logit_P, kappa), sigma);
  }

  vector belief_log_shares_rng(vector log_weights, real sigma, real kappa) {
    vector[rows(log_weights)] log_P = log_softmax(log_weights);
    return log_inv_logit(to_vector(normal_rng(kappa * (log_P - log1m_exp(fmin(log_P, -1e-15))), sigma)));
  }

  /** @return What a slider that runs from 0 to 1 in steps would record. */
  vector belief_on_slider(vector ratings, real step_size) {
    return fmin(round(ratings / step_size) * step_size, 1);
  }

  /** @return The log of a Dirichlet draw, up to a constant. It stays finite for tiny alpha. */
  vector belief_log_weights_rng(vector alpha) {
    return log(to_vector(gamma_rng(alpha + 1, 1))) - to_vector(exponential_rng(alpha));
  }
}
