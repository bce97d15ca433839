// Written by stanpsych. All numbers, those in priors included, are in the data.
functions {
// habit_plain.stan in the batched form.

  matrix habit_start_value(int n_options, vector hope) {
    return rep_matrix(hope, n_options);
  }
  matrix habit_start_average(int n_rows) {
    return rep_matrix(0.25, n_rows, 1);
  }
  vector habit_precision(vector noise) {
    return inv(noise);
  }
  matrix habit_appeal(matrix value, data vector stake, vector precision) {
    return diag_pre_multiply(stake .* precision, value);
  }
  matrix habit_logits(matrix appeal, matrix habit) {
    return appeal + habit;
  }
  vector habit_surprise(matrix value, matrix average, data matrix chosen, data vector reward) {
    return reward - average[:, 1] - rows_dot_product(chosen, value);
  }
  matrix habit_learn_value(matrix value, data matrix chosen, vector surprise, vector rate) {
    return value + diag_pre_multiply(rate .* surprise, chosen);
  }
  matrix habit_learn_habit(matrix habit, matrix value, data matrix chosen) {
    return 0.5 * habit + chosen .* value;
  }
  matrix habit_learn_average(matrix average, data vector reward) {
    return average + 0.1 * (rep_matrix(reward, 1) - average);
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

  /** The log probability of each row's chosen option under a softmax, exact however large the logits are. */
  vector chosen_log_probabilities(matrix logits, data matrix chosen) {
    int K = cols(logits);
    matrix[rows(logits), K] safe = logits;
    // Test before exponentiating: an overflow would spoil the gradient even if its result went unused.
    if (dot_self(rows_dot_self(logits)) > 600.0 ^ 4) {
      // Row maxima through abs, since max and fmax leave Stan's fast memory layout.
      vector[rows(logits)] largest = logits[:, 1];
      for (k in 2:K) largest = 0.5 * (largest + logits[:, k] + abs(largest - logits[:, k]));
      safe = logits - rep_matrix(largest, K);
    }
    return rows_dot_product(chosen, safe) - log(exp(safe) * ones_vector(K));
  }
}
data {
  int<lower=1> n_participants;
  int<lower=1> participant_count;
  // Learned in warm-up; see deviations_jacobian.
  array[3, 3] vector[participant_count] participant_precision;
  array[3] vector[participant_count] participant_pull;

  real rate_lower, rate_upper;  // its bounds
  real rate_lowest;  // the typical value's range
  real rate_highest;
  array[2] real rate_prior;
  array[2] real rate_sd_prior;
  array[2] real rate_sd_range;
  int<lower=1> rate_n_cells;  // a cell is a set of trials that share its value
  int<lower=1> rate_n_effects;
  matrix[rate_n_cells, rate_n_effects] rate_predictors;
  real<lower=0> rate_effect_sd;
  array[rate_n_cells] int<lower=1, upper=participant_count> rate_participant;
  array[1] matrix[participant_count, rate_n_effects] rate_participant_overlap;

  real hope_lower, hope_upper;  // its bounds
  real hope_lowest;  // the typical value's range
  real hope_highest;
  array[2] real hope_prior;
  array[2] real hope_sd_prior;
  array[2] real hope_sd_range;
  int<lower=1> hope_n_cells;  // a cell is a set of trials that share its value
  array[hope_n_cells] int<lower=1, upper=participant_count> hope_participant;

  real noise_lower, noise_upper;  // its bounds
  real noise_lowest;  // the typical value's range
  real noise_highest;
  array[2] real noise_prior;
  array[2] real noise_sd_prior;
  array[2] real noise_sd_range;
  int<lower=1> noise_n_cells;  // a cell is a set of trials that share its value
  array[noise_n_cells] int<lower=1, upper=participant_count> noise_participant;

  // Which generated quantities to make. All are off while sampling.
  int<lower=0, upper=1> want_totals, want_log_lik, want_replicates, want_trace, want_play, want_outcomes;

  // A row is one person's run of the task, and a step is one trial of every row.
  int<lower=1> n_rows, n_steps, n_options;
  array[n_rows] int<lower=1, upper=n_participants> row_person;
  array[n_participants + 1] int<lower=0, upper=n_rows> row_edges;
  array[n_steps, n_rows] int<lower=1, upper=rate_n_cells> rate_cell;
  array[n_rows] int<lower=1, upper=hope_n_cells> hope_cell;
  array[n_rows] int<lower=1, upper=noise_n_cells> noise_cell;
  array[n_steps] vector[n_rows] stake;
  array[n_steps] vector[n_rows] arm;
  array[n_steps] vector[n_rows] reward;
  array[n_steps] vector[n_rows] scored;

  // For playing the task: a deal is a pile of cards for each option. Each row gets one deal from its range.
  int<lower=0> n_deals, n_cards;
  array[n_rows, 2] int<lower=0, upper=n_deals> row_deals;
  array[n_deals] int<lower=0, upper=1> dealt_by_trial;  // or else by the number of cards taken from the pile
  array[n_deals, n_options, n_cards] real reward_cards;
}
transformed data {
  array[n_steps] matrix[n_rows, n_options] chosen;
  for (this_step in 1:n_steps) {
    for (this_row in 1:n_rows) {
      chosen[this_step, this_row] = one_hot_row_vector(n_options, to_int(arm[this_step, this_row]));
    }
  }
  int value_width = cols(habit_start_value(n_options, rep_vector(0.5, n_rows)));
  int habit_width = n_options;
  int average_width = cols(habit_start_average(n_rows));
  int appeal_width = cols(habit_appeal(habit_start_value(n_options, rep_vector(0.5, n_rows)), stake[1], habit_precision(rep_vector(0.5, n_rows))));
}
parameters {
  // The median person's values.
  real<lower=rate_lowest, upper=rate_highest> rate_typical;
  real<lower=hope_lowest, upper=hope_highest> hope_typical;
  real<lower=noise_lowest, upper=noise_highest> noise_typical;
  // Coefficients of orthonormal contrasts and standardised covariates, on the link scale.
  vector[rate_n_effects] rate_effects;
  // How each participant differs, on the link scale.
  real<lower=rate_sd_range[1], upper=rate_sd_range[2]> rate_sd;
  real<lower=hope_sd_range[1], upper=hope_sd_range[2]> hope_sd;
  real<lower=noise_sd_range[1], upper=noise_sd_range[2]> noise_sd;
  matrix[participant_count, 3] participant_raw;
}
transformed parameters {
  // The Cholesky factor of the covariance of the deviations.
  matrix[3, 3] participant_root = diag_matrix([rate_sd, hope_sd, noise_sd]');
  matrix[participant_count, 3] participant_deviations;
  {
    matrix[participant_count, 3] shared_part = rep_matrix(0, participant_count, 3);
    shared_part[:, 1] = rep_vector(logit((rate_typical - rate_lower) / (rate_upper - rate_lower)), participant_count) + rate_participant_overlap[1] * rate_effects;
    shared_part[:, 2] = rep_vector(hope_typical, participant_count);
    shared_part[:, 3] = rep_vector(log(noise_typical - noise_lower), participant_count);
    participant_deviations = deviations_jacobian(participant_raw, shared_part,
        to_array_2d(chol2inv(participant_root)), participant_precision, participant_pull);
  }
}
model {
  rate_typical ~ beta(rate_prior[1], rate_prior[2]);
  to_vector(rate_effects) ~ normal(0, rate_effect_sd);
  hope_typical ~ normal(hope_prior[1], hope_prior[2]);
  noise_typical ~ lognormal(noise_prior[1], noise_prior[2]);
  rate_sd ~ normal(rate_sd_prior[1], rate_sd_prior[2]);
  hope_sd ~ normal(hope_sd_prior[1], hope_sd_prior[2]);
  noise_sd ~ normal(noise_sd_prior[1], noise_sd_prior[2]);
  participant_deviations[:, 1] ~ normal(0, rate_sd);
  participant_deviations[:, 2] ~ normal(0, hope_sd);
  participant_deviations[:, 3] ~ normal(0, noise_sd);

  vector[rate_n_cells] rate_cells = rate_lower + (rate_upper - rate_lower) * inv_logit(logit((rate_typical - rate_lower) / (rate_upper - rate_lower))
      + rate_predictors * rate_effects
      + participant_deviations[rate_participant, 1]);
  vector[hope_n_cells] hope_cells = hope_typical
      + participant_deviations[hope_participant, 2];
  vector[noise_n_cells] noise_cells = noise_lower + exp(log(noise_typical - noise_lower)
      + participant_deviations[noise_participant, 3]);

  vector[n_rows] step_terms;
  matrix[n_rows, n_options] choice_logits;
  vector[n_rows] rate;
  vector[n_rows] hope;
  vector[n_rows] noise;
  vector[n_rows] precision;
  matrix[n_rows, appeal_width] appeal;
  vector[n_rows] surprise;
  matrix[n_rows, value_width] value;
  matrix[n_rows, habit_width] habit;
  matrix[n_rows, average_width] average;
  rate = rate_cells[rate_cell[1]];
  hope = hope_cells[hope_cell];
  noise = noise_cells[noise_cell];
  precision = habit_precision(noise);
  value = habit_start_value(n_options, hope);
  habit = rep_matrix(0, n_rows, n_options);
  average = habit_start_average(n_rows);
  matrix[n_rows, value_width] value_next;
  matrix[n_rows, habit_width] habit_next;
  for (this_step in 1:n_steps) {
    rate = rate_cells[rate_cell[this_step]];
    appeal = habit_appeal(value, stake[this_step], precision);
    choice_logits = habit_logits(appeal, habit);
    step_terms = chosen_log_probabilities(choice_logits, chosen[this_step]);
    target += dot_product(scored[this_step], step_terms);
    surprise = habit_surprise(value, average, chosen[this_step], reward[this_step]);
    value_next = habit_learn_value(value, chosen[this_step], surprise, rate);
    habit_next = habit_learn_habit(habit, value, chosen[this_step]);
    average = habit_learn_average(average, reward[this_step]);
    value = value_next;
    habit = habit_next;
  }
}
generated quantities {
  vector[want_totals * n_participants] participant_log_lik;
  // On each person's real history.
  array[want_log_lik * n_steps] vector[n_rows] step_log_lik;
  array[want_replicates * n_steps, n_rows] int replicates;
  array[want_trace * n_steps] matrix[n_rows, n_options] probability_trace;
  array[want_trace * n_steps] matrix[n_rows, value_width] value_trace;
  array[want_trace * n_steps] matrix[n_rows, habit_width] habit_trace;
  array[want_trace * n_steps] matrix[n_rows, average_width] average_trace;
  array[want_trace * n_steps] matrix[n_rows, appeal_width] appeal_trace;
  array[want_trace * n_steps] vector[n_rows] surprise_trace;
  // Playing the task from the start.
  array[want_play * n_steps, n_rows] int played;
  array[want_outcomes * n_steps] vector[n_rows] reward_played;
  if (want_totals || want_log_lik || want_replicates || want_trace) {
    vector[rate_n_cells] rate_cells = rate_lower + (rate_upper - rate_lower) * inv_logit(logit((rate_typical - rate_lower) / (rate_upper - rate_lower))
        + rate_predictors * rate_effects
        + participant_deviations[rate_participant, 1]);
    vector[hope_n_cells] hope_cells = hope_typical
        + participant_deviations[hope_participant, 2];
    vector[noise_n_cells] noise_cells = noise_lower + exp(log(noise_typical - noise_lower)
        + participant_deviations[noise_participant, 3]);
    vector[n_rows] step_terms, row_log_lik = rep_vector(0, n_rows);
    matrix[n_rows, n_options] choice_logits;
    vector[n_rows] rate;
    vector[n_rows] hope;
    vector[n_rows] noise;
    vector[n_rows] precision;
    matrix[n_rows, appeal_width] appeal;
    vector[n_rows] surprise;
    matrix[n_rows, value_width] value;
    matrix[n_rows, habit_width] habit;
    matrix[n_rows, average_width] average;
    rate = rate_cells[rate_cell[1]];
    hope = hope_cells[hope_cell];
    noise = noise_cells[noise_cell];
    precision = habit_precision(noise);
    value = habit_start_value(n_options, hope);
    habit = rep_matrix(0, n_rows, n_options);
    average = habit_start_average(n_rows);
    matrix[n_rows, value_width] value_next;
    matrix[n_rows, habit_width] habit_next;
    for (this_step in 1:n_steps) {
      rate = rate_cells[rate_cell[this_step]];
      appeal = habit_appeal(value, stake[this_step], precision);
      choice_logits = habit_logits(appeal, habit);
      step_terms = chosen_log_probabilities(choice_logits, chosen[this_step]);
      row_log_lik += scored[this_step] .* step_terms;
      if (want_log_lik) step_log_lik[this_step] = step_terms;
      for (this_row in 1:((want_replicates || want_trace) * n_rows)) {
        vector[n_options] option_probabilities = softmax(choice_logits[this_row]');
        if (want_replicates) replicates[this_step, this_row] = categorical_rng(option_probabilities);
        if (want_trace) probability_trace[this_step, this_row] = option_probabilities';
      }
      surprise = habit_surprise(value, average, chosen[this_step], reward[this_step]);
      if (want_trace) value_trace[this_step] = value;
      if (want_trace) habit_trace[this_step] = habit;
      if (want_trace) average_trace[this_step] = average;
      if (want_trace) appeal_trace[this_step] = appeal;
      if (want_trace) surprise_trace[this_step] = surprise;
      value_next = habit_learn_value(value, chosen[this_step], surprise, rate);
      habit_next = habit_learn_habit(habit, value, chosen[this_step]);
      average = habit_learn_average(average, reward[this_step]);
      value = value_next;
      habit = habit_next;
    }
    vector[n_participants] own_log_lik = sum_by_person(row_log_lik, row_edges);
    if (want_totals) participant_log_lik = own_log_lik;
  }
  if (want_play) {
    vector[rate_n_cells] rate_cells = rate_lower + (rate_upper - rate_lower) * inv_logit(logit((rate_typical - rate_lower) / (rate_upper - rate_lower))
        + rate_predictors * rate_effects
        + participant_deviations[rate_participant, 1]);
    vector[hope_n_cells] hope_cells = hope_typical
        + participant_deviations[hope_participant, 2];
    vector[noise_n_cells] noise_cells = noise_lower + exp(log(noise_typical - noise_lower)
        + participant_deviations[noise_participant, 3]);
    array[n_rows] int row_deal = discrete_range_rng(row_deals[:, 1], row_deals[:, 2]);
    array[n_rows, n_options] int cards_taken = rep_array(0, n_rows, n_options);
    matrix[n_rows, n_options] choice_logits;
    vector[n_rows] rate;
    vector[n_rows] hope;
    vector[n_rows] noise;
    vector[n_rows] precision;
    matrix[n_rows, appeal_width] appeal;
    vector[n_rows] surprise;
    matrix[n_rows, value_width] value;
    matrix[n_rows, habit_width] habit;
    matrix[n_rows, average_width] average;
    rate = rate_cells[rate_cell[1]];
    hope = hope_cells[hope_cell];
    noise = noise_cells[noise_cell];
    precision = habit_precision(noise);
    value = habit_start_value(n_options, hope);
    habit = rep_matrix(0, n_rows, n_options);
    average = habit_start_average(n_rows);
    matrix[n_rows, value_width] value_next;
    matrix[n_rows, habit_width] habit_next;
    for (this_step in 1:n_steps) {
      rate = rate_cells[rate_cell[this_step]];
      appeal = habit_appeal(value, stake[this_step], precision);
      choice_logits = habit_logits(appeal, habit);
      matrix[n_rows, n_options] chosen_now;
      vector[n_rows] arm_now, reward_now;
      for (this_row in 1:n_rows) {
        vector[n_options] option_probabilities = softmax(choice_logits[this_row]');
        int picked = categorical_rng(option_probabilities);
        played[this_step, this_row] = picked;
        chosen_now[this_row] = one_hot_row_vector(n_options, picked);
        arm_now[this_row] = picked;
        cards_taken[this_row, picked] += 1;
        int this_card = dealt_by_trial[row_deal[this_row]] ? this_step : cards_taken[this_row, picked];
        reward_now[this_row] = reward_cards[row_deal[this_row], picked, this_card];
      }
      if (want_outcomes) reward_played[this_step] = reward_now;
      surprise = habit_surprise(value, average, chosen_now, reward_now);
      value_next = habit_learn_value(value, chosen_now, surprise, rate);
      habit_next = habit_learn_habit(habit, value, chosen_now);
      average = habit_learn_average(average, reward_now);
      value = value_next;
      habit = habit_next;
    }
  }
}
