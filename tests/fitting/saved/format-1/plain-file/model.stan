// Written by stanpsych. All numbers, those in priors included, are in the data.
functions {
// A choice and a time, in the plain form: a race of two lognormals, where the stimulus says which is faster.

  real race_lpdf(real rt, int response, int stimulus, real advantage, real spread, real ter) {
    real lead = response == stimulus ? advantage : -advantage;
    return lognormal_lpdf(rt - ter | -1 - lead / 2, spread) + std_normal_lcdf((-1 + lead / 2 - log(rt - ter)) / spread);
  }

  vector race_rng(int stimulus, real advantage, real spread, real ter) {
    real matching = lognormal_rng(-1 - advantage / 2, spread);
    real other = lognormal_rng(-1 + advantage / 2, spread);
    return [ter + fmin(matching, other), matching < other ? stimulus : 3 - stimulus]';
  }

  /** race_lpdf for every row. */
  vector race_lpdf_batched(int batch_size, data vector rt, data vector response, data vector stimulus, vector advantage, vector spread, vector ter) {
    vector[batch_size] batch_result;
    for (batch_row in 1:batch_size) {
      real advantage_here = advantage[batch_row];
      real spread_here = spread[batch_row];
      real ter_here = ter[batch_row];
      batch_result[batch_row] = rt[batch_row] <= ter[batch_row] ? negative_infinity() : race_lpdf(rt[batch_row] | to_int(response[batch_row]), to_int(stimulus[batch_row]), advantage_here, spread_here, ter_here);
    }
    return batch_result;
  }

  /** Add up terms that are sorted by person. Person i has those after edges[i], up to edges[i + 1]. */
  vector sum_by_person(vector terms, data array[] int edges) {
    array[size(edges) - 1] real totals;
    for (i in 1:(size(edges) - 1)) totals[i] = sum(terms[(edges[i] + 1):edges[i + 1]]);
    return to_vector(totals);
  }

  /**
   * Turn raw coordinates into deviations from the group: a row for each person (or item), a column for each effect.
   *
   * `precision` and `pull` are a normal approximation to each row's likelihood, learned in warm-up. They change
   * the coordinates, never the posterior: zeros give the non-centred form, and large values the centred one.
   * Between those, `raw` is close to standard normal whatever the group's parameters are.
   *
   * @param shared What the group's parameters contribute to each effect.
   */
  matrix deviations_jacobian(matrix raw, matrix shared, array[,] real prior_precision,
                             data array[,] vector precision, data array[] vector pull) {
    int n = rows(raw);
    int K = cols(raw);
    // Every row's Cholesky factor at once; element (j, k) is in column K * (j - 1) + k.
    matrix[n, K * K] root;
    matrix[n, K] solved;
    matrix[n, K] deviations;
    for (j in 1:K) {
      int at_j = K * (j - 1);
      vector[n] left = rep_vector(0, n) + pull[j];
      for (k in 1:j) {
        int at_k = K * (k - 1);
        vector[n] rest = rep_vector(prior_precision[j, k], n) + precision[j, k];
        for (m in 1:(k - 1)) rest -= root[:, at_j + m] .* root[:, at_k + m];
        if (k == j) {
          root[:, at_j + j] = sqrt(rest);
          jacobian += -0.5 * sum(log(rest));
        } else {
          root[:, at_j + k] = rest ./ root[:, at_k + k];
          left -= root[:, at_j + k] .* solved[:, k];
        }
      }
      for (k in 1:K) left -= precision[j, k] .* shared[:, k];
      solved[:, j] = left ./ root[:, at_j + j];
    }
    for (back in 1:K) {
      int j = K + 1 - back;
      vector[n] left = solved[:, j] + raw[:, j];
      for (k in (j + 1):K) left -= root[:, K * (k - 1) + j] .* deviations[:, k];
      deviations[:, j] = left ./ root[:, K * (j - 1) + j];
    }
    return deviations;
  }

  /** The log density of a mixture of the model and noise. */
  vector with_noise(vector log_model, data vector noise, real rate) {
    vector[rows(log_model)] density = exp(log_model);
    return log(density + rate * (noise - density));
  }

  /** The log-likelihood of some of the cases, so that threads can share the work. */
  real batch_of_cases(array[] real batch_counts, int batch_first, int batch_last,
      data vector rt,
      data vector response,
      data vector stimulus_by_case,
      vector advantage_cells,
      data array[] int advantage_by_case,
      vector spread_cells,
      data array[] int spread_by_case,
      vector ter_cells,
      data array[] int ter_by_case,
      real contaminant_rate_typical,
      data vector noise_density) {
    int n_cases = size(batch_counts);
    vector[n_cases] case_terms;
    {
      vector[n_cases] advantage = advantage_cells[advantage_by_case[batch_first:batch_last]];
      vector[n_cases] spread = spread_cells[spread_by_case[batch_first:batch_last]];
      vector[n_cases] ter = ter_cells[ter_by_case[batch_first:batch_last]];
      case_terms = race_lpdf_batched(n_cases, rt[batch_first:batch_last], response[batch_first:batch_last], stimulus_by_case[batch_first:batch_last], advantage, spread, ter);
      case_terms = with_noise(case_terms, noise_density[batch_first:batch_last], contaminant_rate_typical);
    }
    return dot_product(to_vector(batch_counts), case_terms);
  }
}
data {
  int<lower=1> n_participants;
  int<lower=1> participant_count;
  // Learned in warm-up; see deviations_jacobian.
  array[4, 4] vector[participant_count] participant_precision;
  array[4] vector[participant_count] participant_pull;

  real advantage_lower, advantage_upper;  // its bounds
  real advantage_lowest;  // the typical value's range
  real advantage_highest;
  array[2] real advantage_prior;
  array[2] real advantage_sd_prior;
  array[2] real advantage_sd_range;
  int<lower=1> advantage_n_cells;  // a cell is a set of trials that share its value
  array[advantage_n_cells] int<lower=1, upper=participant_count> advantage_participant;
  matrix[advantage_n_cells, 2] advantage_participant_predictors;

  real spread_lower, spread_upper;  // its bounds
  real spread_lowest;  // the typical value's range
  real spread_highest;
  array[2] real spread_prior;
  array[2] real spread_sd_prior;
  array[2] real spread_sd_range;
  int<lower=1> spread_n_cells;  // a cell is a set of trials that share its value
  int<lower=1> spread_n_effects;
  matrix[spread_n_cells, spread_n_effects] spread_predictors;
  real<lower=0> spread_effect_sd;
  array[spread_n_cells] int<lower=1, upper=participant_count> spread_participant;
  array[1] matrix[participant_count, spread_n_effects] spread_participant_overlap;

  real ter_lower, ter_upper;  // its bounds
  real ter_lowest;  // the typical value's range
  real ter_highest;
  array[2] real ter_prior;
  array[2] real ter_sd_prior;
  array[2] real ter_sd_range;
  int<lower=1> ter_n_cells;  // a cell is a set of trials that share its value
  array[ter_n_cells] int<lower=1, upper=participant_count> ter_participant;

  real contaminant_rate_lower, contaminant_rate_upper;  // its bounds
  real contaminant_rate_lowest;  // the typical value's range
  real contaminant_rate_highest;
  array[2] real contaminant_rate_prior;

  // Which generated quantities to make. All are off while sampling.
  int<lower=0, upper=1> want_totals, want_log_lik, want_replicates;

  // Trials in one situation share all parameters and givens. Those in one case share the response too.
  int<lower=0> n_trials, n_situations, n_cases, n_options;
  array[n_trials] int<lower=1, upper=n_situations> trial_situation;
  array[n_situations] int<lower=1, upper=n_participants> situation_person;
  array[n_situations] int<lower=1, upper=advantage_n_cells> advantage_cell;
  array[n_situations] int<lower=1, upper=spread_n_cells> spread_cell;
  array[n_situations] int<lower=1, upper=ter_n_cells> ter_cell;
  vector[n_situations] stimulus;
  array[n_cases] int<lower=1, upper=n_situations> case_situation;
  array[n_cases] int<lower=1, upper=n_cases> cases_by_person;
  array[n_participants + 1] int<lower=0, upper=n_cases> case_edges;
  vector[n_cases] case_count;
  vector[n_cases] rt;
  vector[n_cases] response;
  // Noise: times are half-Cauchy, and choices and counts are uniform.
  vector[n_cases] noise_density;
  real noise_scale, noise_late, noise_inside;
}
transformed data {
  array[n_cases] int case_person = situation_person[case_situation];
  array[n_cases] int advantage_by_case = advantage_cell[case_situation];
  array[n_cases] int spread_by_case = spread_cell[case_situation];
  array[n_cases] int ter_by_case = ter_cell[case_situation];
  vector[n_cases] stimulus_by_case = stimulus[case_situation];
  array[n_cases] real case_count_array = to_array_1d(case_count);
  // Each batch copies every cell, so it needs many more cases than there are cells.
  int batch_length = 400 + 2 * advantage_n_cells + 2 * spread_n_cells + 2 * ter_n_cells;
}
parameters {
  // The median person's values.
  real<lower=advantage_lowest, upper=advantage_highest> advantage_typical;
  real<lower=spread_lowest, upper=spread_highest> spread_typical;
  real<lower=ter_lowest, upper=ter_highest> ter_typical;
  real<lower=contaminant_rate_lowest, upper=contaminant_rate_highest> contaminant_rate_typical;
  // Coefficients of orthonormal contrasts and standardised covariates, on the link scale.
  vector[spread_n_effects] spread_effects;
  // How each participant differs, on the link scale.
  real<lower=advantage_sd_range[1], upper=advantage_sd_range[2]> advantage_sd;
  real<lower=advantage_sd_range[1], upper=advantage_sd_range[2]> advantage_slope1_sd;
  real<lower=spread_sd_range[1], upper=spread_sd_range[2]> spread_sd;
  real<lower=ter_sd_range[1], upper=ter_sd_range[2]> ter_sd;
  cholesky_factor_corr[2] advantage_participant_correlation_root;
  matrix[participant_count, 4] participant_raw;
}
transformed parameters {
  // The Cholesky factor of the covariance of the deviations.
  matrix[4, 4] participant_root = diag_matrix([advantage_sd, advantage_slope1_sd, spread_sd, ter_sd]');
  participant_root[1:2, 1:2] = participant_root[1:2, 1:2] * advantage_participant_correlation_root;
  matrix[participant_count, 4] participant_deviations;
  {
    matrix[participant_count, 4] shared_part = rep_matrix(0, participant_count, 4);
    shared_part[:, 1] = rep_vector(log(advantage_typical - advantage_lower), participant_count);
    shared_part[:, 3] = rep_vector(log(spread_typical - spread_lower), participant_count) + spread_participant_overlap[1] * spread_effects;
    shared_part[:, 4] = rep_vector(log(ter_typical - ter_lower), participant_count);
    participant_deviations = deviations_jacobian(participant_raw, shared_part,
        to_array_2d(chol2inv(participant_root)), participant_precision, participant_pull);
  }
}
model {
  advantage_typical ~ lognormal(advantage_prior[1], advantage_prior[2]);
  spread_typical ~ lognormal(spread_prior[1], spread_prior[2]);
  to_vector(spread_effects) ~ normal(0, spread_effect_sd);
  ter_typical ~ lognormal(ter_prior[1], ter_prior[2]);
  contaminant_rate_typical ~ beta(contaminant_rate_prior[1], contaminant_rate_prior[2]);
  advantage_sd ~ normal(advantage_sd_prior[1], advantage_sd_prior[2]);
  advantage_slope1_sd ~ normal(advantage_sd_prior[1], advantage_sd_prior[2]);
  spread_sd ~ normal(spread_sd_prior[1], spread_sd_prior[2]);
  ter_sd ~ normal(ter_sd_prior[1], ter_sd_prior[2]);
  advantage_participant_correlation_root ~ lkj_corr_cholesky(2);
  // Each row is multivariate normal.
  target += -0.5 * sum(square(participant_deviations * mdivide_left_tri_low(participant_root, identity_matrix(4))'))
            - participant_count * sum(log(diagonal(participant_root)));

  vector[advantage_n_cells] advantage_cells = advantage_lower + exp(log(advantage_typical - advantage_lower)
      + rows_dot_product(advantage_participant_predictors, participant_deviations[:, 1:2][advantage_participant]));
  vector[spread_n_cells] spread_cells = spread_lower + exp(log(spread_typical - spread_lower)
      + spread_predictors * spread_effects
      + participant_deviations[spread_participant, 3]);
  vector[ter_n_cells] ter_cells = ter_lower + exp(log(ter_typical - ter_lower)
      + participant_deviations[ter_participant, 4]);

  target += reduce_sum_static(batch_of_cases, case_count_array, batch_length, rt, response, stimulus_by_case, advantage_cells, advantage_by_case, spread_cells, spread_by_case, ter_cells, ter_by_case, contaminant_rate_typical, noise_density);
}
generated quantities {
  vector[want_totals * n_participants] participant_log_lik;
  vector[want_log_lik * n_cases] case_log_lik;
  matrix[want_replicates * n_trials, 2] replicates;
  if (want_totals || want_log_lik || want_replicates) {
    vector[advantage_n_cells] advantage_cells = advantage_lower + exp(log(advantage_typical - advantage_lower)
        + rows_dot_product(advantage_participant_predictors, participant_deviations[:, 1:2][advantage_participant]));
    vector[spread_n_cells] spread_cells = spread_lower + exp(log(spread_typical - spread_lower)
        + spread_predictors * spread_effects
        + participant_deviations[spread_participant, 3]);
    vector[ter_n_cells] ter_cells = ter_lower + exp(log(ter_typical - ter_lower)
        + participant_deviations[ter_participant, 4]);
    vector[n_cases] case_terms;
    {
      vector[n_cases] advantage = advantage_cells[advantage_by_case];
      vector[n_cases] spread = spread_cells[spread_by_case];
      vector[n_cases] ter = ter_cells[ter_by_case];
      case_terms = race_lpdf_batched(n_cases, rt, response, stimulus_by_case, advantage, spread, ter);
      case_terms = with_noise(case_terms, noise_density, contaminant_rate_typical);
    }
    vector[n_participants] own_log_lik = sum_by_person(case_count[cases_by_person] .* case_terms[cases_by_person], case_edges);
    if (want_totals) participant_log_lik = own_log_lik;
    if (want_log_lik) {
      case_log_lik = case_terms;
    }
    for (this_trial in 1:rows(replicates)) {
      int here = trial_situation[this_trial];
      if (bernoulli_rng(contaminant_rate_typical)) replicates[this_trial] = [abs(cauchy_rng(0, noise_scale)), discrete_range_rng(1, n_options)];
      else replicates[this_trial] = race_rng(to_int(stimulus[here]), advantage_cells[advantage_cell[here]], spread_cells[spread_cell[here]], ter_cells[ter_cell[here]])';
    }
  }
}
