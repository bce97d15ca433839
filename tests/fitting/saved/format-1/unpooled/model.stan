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
    vector[rows(rt)] root = sqrt(x);
    vector[rows(rt)] height = a ./ root;
    return log(height ./ x) - 0.5 * (square(height - v .* root) + log(2 * pi()));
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

  /** The log density of a mixture of the model and noise. */
  vector with_noise(vector log_model, data vector noise, vector rate) {
    vector[rows(log_model)] density = exp(log_model);
    return log(density + rate .* (noise - density));
  }
}
data {
  int<lower=1> n_participants;

  real v_lower, v_upper;  // its bounds
  real v_lowest;  // the typical value's range
  vector[n_participants] v_highest;
  array[2] real v_prior;
  int<lower=1> v_n_cells;  // a cell is a set of trials that share its value
  array[v_n_cells] int<lower=1, upper=n_participants> v_person;

  real a_lower, a_upper;  // its bounds
  real a_lowest;  // the typical value's range
  vector[n_participants] a_highest;
  array[2] real a_prior;
  int<lower=1> a_n_cells;  // a cell is a set of trials that share its value
  array[a_n_cells] int<lower=1, upper=n_participants> a_person;

  real ter_lower, ter_upper;  // its bounds
  real ter_lowest;  // the typical value's range
  vector[n_participants] ter_highest;
  array[2] real ter_prior;
  int<lower=1> ter_n_cells;  // a cell is a set of trials that share its value
  array[ter_n_cells] int<lower=1, upper=n_participants> ter_person;

  real contaminant_rate_lower, contaminant_rate_upper;  // its bounds
  real contaminant_rate_lowest;  // the typical value's range
  vector[n_participants] contaminant_rate_highest;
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
  array[n_cases] int<lower=1, upper=n_cases> cases_by_person;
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
  // Each person's values.
  vector<lower=v_lowest, upper=v_highest>[n_participants] v_typical;
  vector<lower=a_lowest, upper=a_highest>[n_participants] a_typical;
  vector<lower=ter_lowest, upper=ter_highest>[n_participants] ter_typical;
  vector<lower=contaminant_rate_lowest, upper=contaminant_rate_highest>[n_participants] contaminant_rate_typical;
}
model {
  v_typical ~ lognormal(v_prior[1], v_prior[2]);
  a_typical ~ lognormal(a_prior[1], a_prior[2]);
  ter_typical ~ lognormal(ter_prior[1], ter_prior[2]);
  contaminant_rate_typical ~ beta(contaminant_rate_prior[1], contaminant_rate_prior[2]);

  vector[v_n_cells] v_cells = v_typical[v_person];
  vector[a_n_cells] a_cells = a_typical[a_person];
  vector[ter_n_cells] ter_cells = ter_typical[ter_person];

  vector[n_cases] case_terms;
  {
    vector[n_cases] v = v_cells[v_by_case];
    vector[n_cases] a = a_cells[a_by_case];
    vector[n_cases] ter = ter_cells[ter_by_case];
    case_terms = shifted_wald_log_densities(rt, v, a, ter);
    case_terms = with_noise(case_terms, noise_density, contaminant_rate_typical[case_person]);
  }
  target += dot_product(case_count, case_terms);
}
generated quantities {
  vector[want_totals * n_participants] participant_log_lik;
  vector[want_log_lik * n_cases] case_log_lik;
  matrix[want_replicates * n_trials, 1] replicates;
  if (want_totals || want_log_lik || want_replicates) {
    vector[v_n_cells] v_cells = v_typical[v_person];
    vector[a_n_cells] a_cells = a_typical[a_person];
    vector[ter_n_cells] ter_cells = ter_typical[ter_person];
    vector[n_cases] case_terms;
    {
      vector[n_cases] v = v_cells[v_by_case];
      vector[n_cases] a = a_cells[a_by_case];
      vector[n_cases] ter = ter_cells[ter_by_case];
      case_terms = shifted_wald_log_densities(rt, v, a, ter);
      case_terms = with_noise(case_terms, noise_density, contaminant_rate_typical[case_person]);
    }
    vector[n_participants] own_log_lik = sum_by_person(case_count[cases_by_person] .* case_terms[cases_by_person], case_edges);
    if (want_totals) participant_log_lik = own_log_lik;
    if (want_log_lik) {
      case_log_lik = case_terms;
    }
    for (this_trial in 1:rows(replicates)) {
      int here = trial_situation[this_trial];
      if (bernoulli_rng(contaminant_rate_typical[situation_person[here]])) replicates[this_trial] = [abs(cauchy_rng(0, noise_scale))];
      else replicates[this_trial] = [shifted_wald_rng(v_cells[v_cell[here]], a_cells[a_cell[here]], ter_cells[ter_cell[here]])];
    }
  }
}
