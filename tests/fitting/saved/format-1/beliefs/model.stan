functions {
// How a belief about a binned quantity shows in three tasks (Franke et al., 2016).
//
// The densities take many beliefs end to end in one vector, an entry for each bin. Belief h has the
// entries starts[h] to starts[h + 1] - 1. The rngs take one belief.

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

  /** @return The positions of the entries that are 1. */
  array[] int positions(array[] int flags) {
    array[sum(flags)] int found;
    int count = 0;
    for (at in 1:size(flags)) {
      if (flags[at]) {
        count += 1;
        found[count] = at;
      }
    }
    return found;
  }

  /** Log gamma(alpha) variates, from coordinates whose spread hardly depends on alpha. */
  vector log_gammas(vector raw, vector alpha) {
    return log1p(alpha) + 0.5 * raw ./ sqrt(alpha + 1) - log1p_exp(-raw) ./ alpha;
  }

  real log_gammas_log_slope(vector raw, vector alpha) {
    return sum(log(0.5 * inv(sqrt(alpha + 1)) + inv_logit(-raw) ./ alpha));
  }

  /** How far each log rating lies above kappa log alpha. Under a 0, the true rating is some way below half a step. */
  vector rating_gaps(data vector log_ratings, vector log_alpha, vector zero_raw, vector zero_depth, real kappa,
                     data array[] int zeros) {
    vector[rows(log_alpha)] gaps = log_ratings - belief_scaled(log_alpha, kappa);
    if (size(zeros)) {
      vector[size(zeros)] lowered = gaps[zeros] - log1p_exp(zero_raw) .* zero_depth;
      gaps[zeros] = lowered;
    }
    return gaps;
  }

  /**
   * Each rating's noise. Where people follow the crowd more closely than sliders follow people, the noise is
   * pinned down by the gaps. The coordinates are what is left over, so they are near standard normal either way.
   *
   * @param pull The precision of the crowd's hold on an entry, relative to its rating's; 0 if it is unrated.
   * @param share 1 / (the number of ratings in the belief) for a rated entry, and else 0.
   */
  vector rating_noise(vector entry_raw, vector gaps, vector pull, real sigma, data vector share,
                      data array[] int starts, data array[] int entry_belief) {
    vector[rows(pull)] spread = inv(sqrt(1 + pull));
    vector[rows(pull)] pinned = pull .* square(spread);
    vector[size(starts) - 1] scale = belief_sums(pinned .* gaps, starts) ./ (belief_sums(pinned, starts) + 1e-12);
    // A shift of a whole histogram's noise changes only its scale, so the crowd has no hold on that.
    vector[rows(pull)] shift = belief_sums(entry_raw .* share, starts)[entry_belief];
    return belief_scaled(pinned .* (gaps - scale[entry_belief]), inv(sigma)) + spread .* (entry_raw - shift) + shift;
  }

  real rating_noise_log_slope(vector pull, data vector share, data array[] int starts) {
    vector[rows(pull)] tightness = sqrt(1 + pull);
    return sum(log1p(belief_sums((tightness - 1) .* share, starts))) - sum(log(tightness));
  }
}
data {
  int<lower=1> n_items;
  array[n_items] int<lower=2> n_bins;
  int<lower=1> n_beliefs;  // one for each person and item with any answer
  array[n_beliefs] int<lower=1, upper=n_items> belief_item;

  int<lower=0> n_ratings;
  array[n_ratings] int<lower=1, upper=n_beliefs> rating_belief;
  array[n_ratings] int<lower=1> rating_bin;
  vector<lower=0, upper=1>[n_ratings] rating;
  real<lower=0, upper=1> slider_step;

  int<lower=0> n_numbers;
  array[n_numbers] int<lower=1, upper=n_beliefs> number_belief;
  array[n_numbers] int<lower=1> number_bin;

  int<lower=0> n_comparisons;
  array[n_comparisons] int<lower=1, upper=n_beliefs> comparison_belief;
  array[n_comparisons] int<lower=1> low_bin, high_bin;
  array[n_comparisons] int<lower=0, upper=1> chose_high;
  real<lower=0, upper=1000> sharpness;

  int<lower=0, upper=1> w_is_free;
  real w_fixed, w_lower, w_upper;
  array[2] real w_prior;
  int<lower=0, upper=1> sigma_is_free;
  real sigma_fixed, sigma_lower, sigma_upper;
  array[2] real sigma_prior;
  int<lower=0, upper=1> kappa_is_free;
  real kappa_fixed, kappa_lower, kappa_upper;
  array[2] real kappa_prior;
  int<lower=0, upper=1> a_is_free;
  real a_fixed, a_lower, a_upper;
  array[2] real a_prior;
  int<lower=0, upper=1> b_is_free;
  real b_fixed, b_lower, b_upper;
  array[2] real b_prior;

  // Which generated quantities to make. All are off while sampling.
  int<lower=0, upper=1> want_beliefs, want_replicates, want_new_people;
}
transformed data {
  // A cell is a bin of an item, and an entry is a bin of one person's belief.
  int n_cells = sum(n_bins), n_entries = sum(n_bins[belief_item]);
  array[n_items + 1] int item_starts = cumulative_sum(append_array({1}, n_bins));
  array[n_beliefs + 1] int starts = cumulative_sum(append_array({1}, n_bins[belief_item]));
  array[n_cells] int cell_item;
  for (j in 1:n_items) cell_item[item_starts[j]:item_starts[j + 1] - 1] = rep_array(j, n_bins[j]);
  array[n_entries] int entry_belief, entry_cell;
  vector[n_entries] entry_bin;
  vector[n_cells] believers = zeros_vector(n_cells);
  for (h in 1:n_beliefs) {
    for (k in 1:n_bins[belief_item[h]]) {
      int entry = starts[h] + k - 1;
      entry_belief[entry] = h;
      entry_bin[entry] = k;
      entry_cell[entry] = item_starts[belief_item[h]] + k - 1;
      believers[entry_cell[entry]] += 1;
    }
  }

  array[n_ratings] int rated;
  array[n_entries] int is_unrated = ones_int_array(n_entries), is_zero = zeros_int_array(n_entries);
  vector[n_beliefs] n_rated = zeros_vector(n_beliefs), rating_total = zeros_vector(n_beliefs);
  for (r in 1:n_ratings) {
    rated[r] = starts[rating_belief[r]] + rating_bin[r] - 1;
    is_unrated[rated[r]] = 0;
    n_rated[rating_belief[r]] += 1;
    rating_total[rating_belief[r]] += rating[r];
  }
  vector[n_entries] is_rated = 1 - to_vector(is_unrated), log_ratings = zeros_vector(n_entries);
  vector[n_entries] rating_share = is_rated ./ fmax(n_rated, 1)[entry_belief];
  vector[n_beliefs] scale = zeros_vector(n_beliefs);
  for (r in 1:n_ratings) {
    is_zero[rated[r]] = rating[r] == 0;
    log_ratings[rated[r]] = log(rating[r] == 0 ? slider_step / 2 : rating[r]);
    scale[rating_belief[r]] = log(rating_total[rating_belief[r]]);
  }
  array[sum(is_zero)] int zeros = positions(is_zero);
  array[sum(is_unrated)] int unrated = positions(is_unrated);
  vector[size(unrated)] unrated_scale = scale[entry_belief[unrated]];
  array[n_beliefs] int lacks_sliders;
  for (h in 1:n_beliefs) lacks_sliders[h] = n_rated[h] == 0;
  array[sum(lacks_sliders)] int sliderless = positions(lacks_sliders);
  int n_ratios = n_ratings - (n_beliefs - size(sliderless));

  // Only the ratios of Q_raw matter. Holding each item's total about as tightly keeps them uncorrelated.
  vector[n_items] total_precision = to_vector(n_bins);
  for (h in 1:n_beliefs) total_precision[belief_item[h]] += lacks_sliders[h] ? 1 : 20;

  array[n_numbers] int named;
  for (n in 1:n_numbers) named[n] = starts[number_belief[n]] + number_bin[n] - 1;

  array[n_entries] int agreeing = ones_int_array(n_entries), opposing = ones_int_array(n_entries);
  for (c in 1:n_comparisons) {
    int h = comparison_belief[c];
    for (mode in 1:n_bins[belief_item[h]]) {
      int agreement = belief_leaning(mode, low_bin[c], high_bin[c]) * (2 * chose_high[c] - 1);
      agreeing[starts[h] + mode - 1] += agreement > 0;
      opposing[starts[h] + mode - 1] += agreement < 0;
    }
  }
}
parameters {
  array[w_is_free] real<lower=w_lower, upper=w_upper> w_free;
  array[sigma_is_free] real<lower=sigma_lower, upper=sigma_upper> sigma_free;
  array[kappa_is_free] real<lower=kappa_lower, upper=kappa_upper> kappa_free;
  array[a_is_free] real<lower=a_lower, upper=a_upper> a_free;
  array[b_is_free] real<lower=b_lower, upper=b_upper> b_free;
  vector[n_cells] Q_raw;
  vector[n_entries] entry_raw;
  vector[size(zeros)] zero_raw;
}
transformed parameters {
  real w = w_is_free ? w_free[1] : w_fixed;
  real sigma = sigma_is_free ? sigma_free[1] : sigma_fixed;
  real kappa = kappa_is_free ? kappa_free[1] : kappa_fixed;
  real a = a_is_free ? a_free[1] : a_fixed;
  real b = b_is_free ? b_free[1] : b_fixed;
}
model {
  w_free ~ gamma(w_prior[1], w_prior[2]);
  sigma_free ~ gamma(sigma_prior[1], sigma_prior[2]);
  kappa_free ~ gamma(kappa_prior[1], kappa_prior[2]);
  a_free ~ gamma(a_prior[1], a_prior[2]);
  b_free ~ gamma(b_prior[1], b_prior[2]);

  // Both Dirichlet densities are in log-ratio coordinates: sum(alpha .* log(P)) - log B(alpha).
  vector[n_items] Q_log_total = log(belief_sums(exp(Q_raw), item_starts));
  vector[n_cells] log_Q = Q_raw - Q_log_total[cell_item];
  target += sum(log_Q) - 0.5 * dot_product(total_precision, square(Q_log_total - log(to_vector(n_bins))));

  vector[n_cells] cell_alpha = w * exp(log_Q);
  vector[n_entries] alpha = cell_alpha[entry_cell];
  // People's log P, up to a constant for each belief. An unrated bin follows the prior.
  vector[n_entries] log_alpha = log(cell_alpha)[entry_cell];
  vector[n_entries] pull = belief_scaled(alpha .* is_rated, square(sigma / kappa));
  vector[size(zeros)] zero_depth = kappa * inv(alpha[zeros]) + square(sigma) / kappa;
  vector[n_entries] gaps = rating_gaps(log_ratings, log_alpha, zero_raw, zero_depth, kappa, zeros);
  vector[n_entries] noise = rating_noise(entry_raw, gaps, pull, sigma, rating_share, starts, entry_belief);
  vector[n_entries] log_weights = log_alpha + belief_behind_ratings(gaps, noise, sigma, kappa);
  if (size(unrated)) {
    log_weights[unrated] = log_gammas(entry_raw[unrated], alpha[unrated]) + unrated_scale - log(w);
  }

  vector[n_entries] weights = exp(log_weights);
  vector[n_beliefs] total = belief_sums(weights, starts);
  target += dot_product(alpha, log_weights) - w * sum(log(total))
            + n_beliefs * lgamma(w) - dot_product(believers, lgamma(cell_alpha));

  if (n_ratings) {
    target += -0.5 * dot_product(is_rated, square(noise));
    // The Jacobians.
    target += rating_noise_log_slope(pull, rating_share, starts) - n_ratios * log(kappa);
    if (size(zeros)) {
      target += sum(log(inv_logit(zero_raw) .* zero_depth));
    }
  }
  if (size(unrated)) {
    target += log_gammas_log_slope(entry_raw[unrated], alpha[unrated]);
  }
  if (size(sliderless)) {
    // With no rating to fix it, the total is that of independent gamma variates.
    vector[size(sliderless)] gamma_total = w * total[sliderless];
    target += w * sum(log(gamma_total)) - sum(gamma_total) - size(sliderless) * lgamma(w);
  }

  if (n_numbers || n_comparisons) {
    vector[n_entries] people_P = weights .* inv(total)[entry_belief];
    if (n_numbers) {
      target += belief_numbers_log_mass(named, number_belief, people_P, a, starts);
    }
    if (n_comparisons) {
      target += belief_comparisons_log_mass(agreeing, opposing, people_P, b, sharpness, starts);
    }
  }
}
generated quantities {
  vector[n_cells] Q = exp(Q_raw) ./ belief_sums(exp(Q_raw), item_starts)[cell_item];
  vector[n_beliefs] mean_bin;
  vector[want_beliefs * n_entries] P;
  vector[want_replicates * n_ratings] rating_again;
  array[want_replicates * n_numbers] int number_bin_again;
  array[want_replicates * n_comparisons] int chose_high_again;
  {
    vector[n_cells] cell_alpha = w * Q;
  vector[n_entries] alpha = cell_alpha[entry_cell];
  // People's log P, up to a constant for each belief. An unrated bin follows the prior.
  vector[n_entries] log_alpha = log(cell_alpha)[entry_cell];
  vector[n_entries] pull = belief_scaled(alpha .* is_rated, square(sigma / kappa));
  vector[size(zeros)] zero_depth = kappa * inv(alpha[zeros]) + square(sigma) / kappa;
  vector[n_entries] gaps = rating_gaps(log_ratings, log_alpha, zero_raw, zero_depth, kappa, zeros);
  vector[n_entries] noise = rating_noise(entry_raw, gaps, pull, sigma, rating_share, starts, entry_belief);
  vector[n_entries] log_weights = log_alpha + belief_behind_ratings(gaps, noise, sigma, kappa);
  if (size(unrated)) {
    log_weights[unrated] = log_gammas(entry_raw[unrated], alpha[unrated]) + unrated_scale - log(w);
  }

    vector[n_entries] logs = log_weights;
    if (want_new_people) logs = belief_log_weights_rng(alpha);
    vector[n_entries] beliefs;
    for (h in 1:n_beliefs) beliefs[starts[h]:starts[h + 1] - 1] = softmax(logs[starts[h]:starts[h + 1] - 1]);
    mean_bin = belief_sums(beliefs .* entry_bin, starts);
    if (want_beliefs) P = beliefs;

    if (want_replicates) {
      vector[n_entries] drawn;
      array[n_beliefs] int modes;
      for (h in 1:n_beliefs) {
        int first = starts[h], last = starts[h + 1] - 1;
        vector[last - first + 1] own = belief_log_ratings_rng(logs[first:last], sigma, kappa);
        // A new person's largest rating is uniform on the slider's upper half. A fitted one keeps their scale.
        drawn[first:last] = want_new_people ? uniform_rng(0.5, 1) * exp(own - max(own)) : exp(own);
        modes[h] = belief_mode_rng(beliefs[first:last], sharpness);
      }
      rating_again = belief_on_slider(drawn[rated], slider_step);
      for (n in 1:n_numbers) {
        number_bin_again[n] = belief_number_rng(beliefs[starts[number_belief[n]]:starts[number_belief[n] + 1] - 1], a);
      }
      for (c in 1:n_comparisons) {
        chose_high_again[c] = belief_comparison_rng(modes[comparison_belief[c]], low_bin[c], high_bin[c], b);
      }
    }
  }
}
