// Written by stanpsych. All numbers, those in priors included, are in the data.
functions {
  /**
   * @param expectancy A row for each person and a column for each deck.
   * @param completed The number of trials already played. The first choice is uniform.
   */
  matrix ev_logits(matrix expectancy, int completed, vector c) {
    return diag_pre_multiply(exp(c * (log(max(completed, 1)) - log(10))), expectancy);
  }

  /**
   * @param chosen 1 for the chosen deck and 0 for the others.
   * @param loss The size of the loss, so zero or positive.
   * @return The card's valence less the chosen deck's expectancy.
   */
  vector ev_prediction_error(matrix expectancy, data matrix chosen, data vector win, data vector loss,
                             vector w) {
    return win - w .* (win + loss) - rows_dot_product(chosen, expectancy);
  }

  /** @return The expectancies after the outcome. */
  matrix ev_learn(matrix expectancy, data matrix chosen, vector prediction_error, vector a) {
    return expectancy + diag_pre_multiply(a .* prediction_error, chosen);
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

  real w_lower, w_upper;  // its bounds
  real w_lowest;  // the typical value's range
  real w_highest;
  array[2] real w_prior;
  array[2] real w_sd_prior;
  array[2] real w_sd_range;
  int<lower=1> w_n_cells;  // a cell is a set of trials that share its value
  array[w_n_cells] int<lower=1, upper=participant_count> w_participant;

  real a_lower, a_upper;  // its bounds
  real a_lowest;  // the typical value's range
  real a_highest;
  array[2] real a_prior;
  array[2] real a_sd_prior;
  array[2] real a_sd_range;
  int<lower=1> a_n_cells;  // a cell is a set of trials that share its value
  array[a_n_cells] int<lower=1, upper=participant_count> a_participant;

  real c_lower, c_upper;  // its bounds
  real c_lowest;  // the typical value's range
  real c_highest;
  array[2] real c_prior;
  array[2] real c_sd_prior;
  array[2] real c_sd_range;
  int<lower=1> c_n_cells;  // a cell is a set of trials that share its value
  array[c_n_cells] int<lower=1, upper=participant_count> c_participant;

  // Which generated quantities to make. All are off while sampling.
  int<lower=0, upper=1> want_totals, want_log_lik, want_replicates, want_trace, want_play, want_outcomes;

  // A row is one person's run of the task, and a step is one trial of every row.
  int<lower=1> n_rows, n_steps, n_options;
  array[n_rows] int<lower=1, upper=n_participants> row_person;
  array[n_participants + 1] int<lower=0, upper=n_rows> row_edges;
  array[n_rows] int<lower=1, upper=w_n_cells> w_cell;
  array[n_rows] int<lower=1, upper=a_n_cells> a_cell;
  array[n_rows] int<lower=1, upper=c_n_cells> c_cell;
  array[n_steps] vector[n_rows] deck;
  array[n_steps] vector[n_rows] win;
  array[n_steps] vector[n_rows] loss;
  array[n_steps] vector[n_rows] scored;

  // For playing the task: a deal is a pile of cards for each option. Each row gets one deal from its range.
  int<lower=0> n_deals, n_cards;
  array[n_rows, 2] int<lower=0, upper=n_deals> row_deals;
  array[n_deals] int<lower=0, upper=1> dealt_by_trial;  // or else by the number of cards taken from the pile
  array[n_deals, n_options, n_cards] real win_cards;
  array[n_deals, n_options, n_cards] real loss_cards;
}
transformed data {
  array[n_steps] matrix[n_rows, n_options] chosen;
  for (this_step in 1:n_steps) {
    for (this_row in 1:n_rows) {
      chosen[this_step, this_row] = one_hot_row_vector(n_options, to_int(deck[this_step, this_row]));
    }
  }
  int expectancy_width = n_options;
}
parameters {
  // The median person's values.
  real<lower=w_lowest, upper=w_highest> w_typical;
  real<lower=a_lowest, upper=a_highest> a_typical;
  real<lower=c_lowest, upper=c_highest> c_typical;
  // How each participant differs, on the link scale.
  real<lower=w_sd_range[1], upper=w_sd_range[2]> w_sd;
  real<lower=a_sd_range[1], upper=a_sd_range[2]> a_sd;
  real<lower=c_sd_range[1], upper=c_sd_range[2]> c_sd;
  matrix[participant_count, 3] participant_raw;
}
transformed parameters {
  // The Cholesky factor of the covariance of the deviations.
  matrix[3, 3] participant_root = diag_matrix([w_sd, a_sd, c_sd]');
  matrix[participant_count, 3] participant_deviations;
  {
    matrix[participant_count, 3] shared_part = rep_matrix(0, participant_count, 3);
    shared_part[:, 1] = rep_vector(logit((w_typical - w_lower) / (w_upper - w_lower)), participant_count);
    shared_part[:, 2] = rep_vector(logit((a_typical - a_lower) / (a_upper - a_lower)), participant_count);
    shared_part[:, 3] = rep_vector(logit((c_typical - c_lower) / (c_upper - c_lower)), participant_count);
    participant_deviations = deviations_jacobian(participant_raw, shared_part,
        to_array_2d(chol2inv(participant_root)), participant_precision, participant_pull);
  }
}
model {
  w_typical ~ uniform(w_prior[1], w_prior[2]);
  a_typical ~ uniform(a_prior[1], a_prior[2]);
  c_typical ~ uniform(c_prior[1], c_prior[2]);
  w_sd ~ normal(w_sd_prior[1], w_sd_prior[2]);
  a_sd ~ normal(a_sd_prior[1], a_sd_prior[2]);
  c_sd ~ normal(c_sd_prior[1], c_sd_prior[2]);
  participant_deviations[:, 1] ~ normal(0, w_sd);
  participant_deviations[:, 2] ~ normal(0, a_sd);
  participant_deviations[:, 3] ~ normal(0, c_sd);

  vector[w_n_cells] w_cells = w_lower + (w_upper - w_lower) * inv_logit(logit((w_typical - w_lower) / (w_upper - w_lower))
      + participant_deviations[w_participant, 1]);
  vector[a_n_cells] a_cells = a_lower + (a_upper - a_lower) * inv_logit(logit((a_typical - a_lower) / (a_upper - a_lower))
      + participant_deviations[a_participant, 2]);
  vector[c_n_cells] c_cells = c_lower + (c_upper - c_lower) * inv_logit(logit((c_typical - c_lower) / (c_upper - c_lower))
      + participant_deviations[c_participant, 3]);

  vector[n_rows] step_terms;
  matrix[n_rows, n_options] choice_logits;
  vector[n_rows] w;
  vector[n_rows] a;
  vector[n_rows] c;
  vector[n_rows] prediction_error;
  matrix[n_rows, expectancy_width] expectancy;
  w = w_cells[w_cell];
  a = a_cells[a_cell];
  c = c_cells[c_cell];
  expectancy = rep_matrix(0, n_rows, n_options);
  for (this_step in 1:n_steps) {
    choice_logits = ev_logits(expectancy, this_step - 1, c);
    step_terms = chosen_log_probabilities(choice_logits, chosen[this_step]);
    target += dot_product(scored[this_step], step_terms);
    prediction_error = ev_prediction_error(expectancy, chosen[this_step], win[this_step], loss[this_step], w);
    expectancy = ev_learn(expectancy, chosen[this_step], prediction_error, a);
  }
}
generated quantities {
  vector[want_totals * n_participants] participant_log_lik;
  // On each person's real history.
  array[want_log_lik * n_steps] vector[n_rows] step_log_lik;
  array[want_replicates * n_steps, n_rows] int replicates;
  array[want_trace * n_steps] matrix[n_rows, n_options] probability_trace;
  array[want_trace * n_steps] matrix[n_rows, expectancy_width] expectancy_trace;
  array[want_trace * n_steps] vector[n_rows] prediction_error_trace;
  // Playing the task from the start.
  array[want_play * n_steps, n_rows] int played;
  array[want_outcomes * n_steps] vector[n_rows] win_played;
  array[want_outcomes * n_steps] vector[n_rows] loss_played;
  if (want_totals || want_log_lik || want_replicates || want_trace) {
    vector[w_n_cells] w_cells = w_lower + (w_upper - w_lower) * inv_logit(logit((w_typical - w_lower) / (w_upper - w_lower))
        + participant_deviations[w_participant, 1]);
    vector[a_n_cells] a_cells = a_lower + (a_upper - a_lower) * inv_logit(logit((a_typical - a_lower) / (a_upper - a_lower))
        + participant_deviations[a_participant, 2]);
    vector[c_n_cells] c_cells = c_lower + (c_upper - c_lower) * inv_logit(logit((c_typical - c_lower) / (c_upper - c_lower))
        + participant_deviations[c_participant, 3]);
    vector[n_rows] step_terms, row_log_lik = rep_vector(0, n_rows);
    matrix[n_rows, n_options] choice_logits;
    vector[n_rows] w;
    vector[n_rows] a;
    vector[n_rows] c;
    vector[n_rows] prediction_error;
    matrix[n_rows, expectancy_width] expectancy;
    w = w_cells[w_cell];
    a = a_cells[a_cell];
    c = c_cells[c_cell];
    expectancy = rep_matrix(0, n_rows, n_options);
    for (this_step in 1:n_steps) {
      choice_logits = ev_logits(expectancy, this_step - 1, c);
      step_terms = chosen_log_probabilities(choice_logits, chosen[this_step]);
      row_log_lik += scored[this_step] .* step_terms;
      if (want_log_lik) step_log_lik[this_step] = step_terms;
      for (this_row in 1:((want_replicates || want_trace) * n_rows)) {
        vector[n_options] option_probabilities = softmax(choice_logits[this_row]');
        if (want_replicates) replicates[this_step, this_row] = categorical_rng(option_probabilities);
        if (want_trace) probability_trace[this_step, this_row] = option_probabilities';
      }
      prediction_error = ev_prediction_error(expectancy, chosen[this_step], win[this_step], loss[this_step], w);
      if (want_trace) expectancy_trace[this_step] = expectancy;
      if (want_trace) prediction_error_trace[this_step] = prediction_error;
      expectancy = ev_learn(expectancy, chosen[this_step], prediction_error, a);
    }
    vector[n_participants] own_log_lik = sum_by_person(row_log_lik, row_edges);
    if (want_totals) participant_log_lik = own_log_lik;
  }
  if (want_play) {
    vector[w_n_cells] w_cells = w_lower + (w_upper - w_lower) * inv_logit(logit((w_typical - w_lower) / (w_upper - w_lower))
        + participant_deviations[w_participant, 1]);
    vector[a_n_cells] a_cells = a_lower + (a_upper - a_lower) * inv_logit(logit((a_typical - a_lower) / (a_upper - a_lower))
        + participant_deviations[a_participant, 2]);
    vector[c_n_cells] c_cells = c_lower + (c_upper - c_lower) * inv_logit(logit((c_typical - c_lower) / (c_upper - c_lower))
        + participant_deviations[c_participant, 3]);
    array[n_rows] int row_deal = discrete_range_rng(row_deals[:, 1], row_deals[:, 2]);
    array[n_rows, n_options] int cards_taken = rep_array(0, n_rows, n_options);
    matrix[n_rows, n_options] choice_logits;
    vector[n_rows] w;
    vector[n_rows] a;
    vector[n_rows] c;
    vector[n_rows] prediction_error;
    matrix[n_rows, expectancy_width] expectancy;
    w = w_cells[w_cell];
    a = a_cells[a_cell];
    c = c_cells[c_cell];
    expectancy = rep_matrix(0, n_rows, n_options);
    for (this_step in 1:n_steps) {
      choice_logits = ev_logits(expectancy, this_step - 1, c);
      matrix[n_rows, n_options] chosen_now;
      vector[n_rows] deck_now, win_now, loss_now;
      for (this_row in 1:n_rows) {
        vector[n_options] option_probabilities = softmax(choice_logits[this_row]');
        int picked = categorical_rng(option_probabilities);
        played[this_step, this_row] = picked;
        chosen_now[this_row] = one_hot_row_vector(n_options, picked);
        deck_now[this_row] = picked;
        cards_taken[this_row, picked] += 1;
        int this_card = dealt_by_trial[row_deal[this_row]] ? this_step : cards_taken[this_row, picked];
        win_now[this_row] = win_cards[row_deal[this_row], picked, this_card];
        loss_now[this_row] = loss_cards[row_deal[this_row], picked, this_card];
      }
      if (want_outcomes) win_played[this_step] = win_now;
      if (want_outcomes) loss_played[this_step] = loss_now;
      prediction_error = ev_prediction_error(expectancy, chosen_now, win_now, loss_now, w);
      expectancy = ev_learn(expectancy, chosen_now, prediction_error, a);
    }
  }
}
