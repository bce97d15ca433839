// Written by stanpsych. All numbers, those in priors included, are in the data.
functions {
// What every response-time model needs.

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

  /** @return The log density of each time. */
  vector shifted_wald_log_densities(vector rt, vector v, vector a, vector ter) {
    vector[rows(rt)] x = decision_times(rt, ter);
    return log(a) - 1.5 * log(x) - 0.5 * square(a - v .* x) ./ x - 0.5 * log(2 * pi());
  }

  /** @return The log probability of a response by time rt. */
  real shifted_wald_lcdf(real rt, real v, real a, real ter) {
    if (rt <= ter) return negative_infinity();
    real x = rt - ter;
    return log_sum_exp(log_phi((v * x - a) / sqrt(x)),
                       2 * a * v + log_phi(-(v * x + a) / sqrt(x)));
  }

  /** @return The log probability of no response by time rt. */
  real shifted_wald_lccdf(real rt, real v, real a, real ter) {
    if (rt <= ter) return 0;
    real x = rt - ter;
    return log_diff_exp(log_phi((a - v * x) / sqrt(x)),
                        2 * a * v + log_phi(-(v * x + a) / sqrt(x)));
  }

  /** For `rt ~ shifted_wald(v, a, ter)` in any program. */
  real shifted_wald_lpdf(real rt, real v, real a, real ter) {
    return rt > ter ? shifted_wald_log_densities([rt]', [v]', [a]', [ter]')[1] : negative_infinity();
  }

  /** An exact draw (Michael, Schucany & Haas, 1976), in a form that is stable for tiny drifts. */
  real shifted_wald_rng(real v, real a, real ter) {
    real mean_time = a / v;
    real spread = square(std_normal_rng()) / (2 * a * v);
    real ratio = 1 + spread + sqrt(spread * (spread + 2));
    return ter + (uniform_rng(0, 1 + ratio) < ratio ? mean_time / ratio : mean_time * ratio);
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
}
data {
  int<lower=1> n_participants;
  int<lower=1> participant_count;
  // Learned in warm-up; see deviations_jacobian.
  array[3, 3] vector[participant_count] participant_precision;
  array[3] vector[participant_count] participant_pull;

  real v_lower, v_upper;  // its bounds
  real v_lowest;  // the typical value's range
  real v_highest;
  array[2] real v_prior;
  array[2] real v_sd_prior;
  array[2] real v_sd_range;
  int<lower=1> v_n_cells;  // a cell is a set of trials that share its value
  array[v_n_cells] int<lower=1, upper=participant_count> v_participant;

  real a_lower, a_upper;  // its bounds
  real a_lowest;  // the typical value's range
  real a_highest;
  array[2] real a_prior;
  array[2] real a_sd_prior;
  array[2] real a_sd_range;
  int<lower=1> a_n_cells;  // a cell is a set of trials that share its value
  array[a_n_cells] int<lower=1, upper=participant_count> a_participant;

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
  array[n_situations] int<lower=1, upper=v_n_cells> v_cell;
  array[n_situations] int<lower=1, upper=a_n_cells> a_cell;
  array[n_situations] int<lower=1, upper=ter_n_cells> ter_cell;
  array[n_cases] int<lower=1, upper=n_situations> case_situation;
  array[n_participants + 1] int<lower=0, upper=n_cases> case_edges;
  vector[n_cases] case_count;
  vector[n_cases] rt;
  // Noise: times are half-Cauchy, and choices and counts are uniform.
  vector[n_cases] noise_density;
  real noise_scale, noise_late, noise_inside;
}
transformed data {
  array[n_cases] int case_person = situation_person[case_situation];
  array[n_cases] int v_by_case = v_cell[case_situation];
  array[n_cases] int a_by_case = a_cell[case_situation];
  array[n_cases] int ter_by_case = ter_cell[case_situation];
}
parameters {
  // The median person's values.
  real<lower=v_lowest, upper=v_highest> v_typical;
  real<lower=a_lowest, upper=a_highest> a_typical;
  real<lower=ter_lowest, upper=ter_highest> ter_typical;
  real<lower=contaminant_rate_lowest, upper=contaminant_rate_highest> contaminant_rate_typical;
  // How each participant differs, on the link scale.
  real<lower=v_sd_range[1], upper=v_sd_range[2]> v_sd;
  real<lower=a_sd_range[1], upper=a_sd_range[2]> a_sd;
  real<lower=ter_sd_range[1], upper=ter_sd_range[2]> ter_sd;
  matrix[participant_count, 3] participant_raw;
}
transformed parameters {
  // The Cholesky factor of the covariance of the deviations.
  matrix[3, 3] participant_root = diag_matrix([v_sd, a_sd, ter_sd]');
  matrix[participant_count, 3] participant_deviations;
  {
    matrix[participant_count, 3] shared_part = rep_matrix(0, participant_count, 3);
    shared_part[:, 1] = rep_vector(log(v_typical - v_lower), participant_count);
    shared_part[:, 2] = rep_vector(log(a_typical - a_lower), participant_count);
    shared_part[:, 3] = rep_vector(log(ter_typical - ter_lower), participant_count);
    participant_deviations = deviations_jacobian(participant_raw, shared_part,
        to_array_2d(chol2inv(participant_root)), participant_precision, participant_pull);
  }
}
model {
  v_typical ~ lognormal(v_prior[1], v_prior[2]);
  a_typical ~ lognormal(a_prior[1], a_prior[2]);
  ter_typical ~ lognormal(ter_prior[1], ter_prior[2]);
  contaminant_rate_typical ~ beta(contaminant_rate_prior[1], contaminant_rate_prior[2]);
  v_sd ~ normal(v_sd_prior[1], v_sd_prior[2]);
  a_sd ~ normal(a_sd_prior[1], a_sd_prior[2]);
  ter_sd ~ normal(ter_sd_prior[1], ter_sd_prior[2]);
  participant_deviations[:, 1] ~ normal(0, v_sd);
  participant_deviations[:, 2] ~ normal(0, a_sd);
  participant_deviations[:, 3] ~ normal(0, ter_sd);

  vector[v_n_cells] v_cells = v_lower + exp(log(v_typical - v_lower)
      + participant_deviations[v_participant, 1]);
  vector[a_n_cells] a_cells = a_lower + exp(log(a_typical - a_lower)
      + participant_deviations[a_participant, 2]);
  vector[ter_n_cells] ter_cells = ter_lower + exp(log(ter_typical - ter_lower)
      + participant_deviations[ter_participant, 3]);

  vector[n_cases] case_terms;
  {
    vector[n_cases] v = v_cells[v_by_case];
    vector[n_cases] a = a_cells[a_by_case];
    vector[n_cases] ter = ter_cells[ter_by_case];
    case_terms = shifted_wald_log_densities(rt, v, a, ter);
    case_terms = with_noise(case_terms, noise_density, contaminant_rate_typical);
  }
  target += dot_product(case_count, case_terms);
}
generated quantities {
  vector[want_totals * n_participants] participant_log_lik;
  vector[want_log_lik * n_cases] case_log_lik;
  matrix[want_replicates * n_trials, 1] replicates;
  if (want_totals || want_log_lik || want_replicates) {
    vector[v_n_cells] v_cells = v_lower + exp(log(v_typical - v_lower)
        + participant_deviations[v_participant, 1]);
    vector[a_n_cells] a_cells = a_lower + exp(log(a_typical - a_lower)
        + participant_deviations[a_participant, 2]);
    vector[ter_n_cells] ter_cells = ter_lower + exp(log(ter_typical - ter_lower)
        + participant_deviations[ter_participant, 3]);
    vector[n_cases] case_terms;
    {
      vector[n_cases] v = v_cells[v_by_case];
      vector[n_cases] a = a_cells[a_by_case];
      vector[n_cases] ter = ter_cells[ter_by_case];
      case_terms = shifted_wald_log_densities(rt, v, a, ter);
      case_terms = with_noise(case_terms, noise_density, contaminant_rate_typical);
    }
    vector[n_participants] own_log_lik = sum_by_person(case_count .* case_terms, case_edges);
    if (want_totals) participant_log_lik = own_log_lik;
    if (want_log_lik) {
      case_log_lik = case_terms;
    }
    for (this_trial in 1:rows(replicates)) {
      int here = trial_situation[this_trial];
      if (bernoulli_rng(contaminant_rate_typical)) replicates[this_trial] = [abs(cauchy_rng(0, noise_scale))];
      else replicates[this_trial] = [shifted_wald_rng(v_cells[v_cell[here]], a_cells[a_cell[here]], ter_cells[ter_cell[here]])];
    }
  }
}
