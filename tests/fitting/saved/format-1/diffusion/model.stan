// Written by stanpsych. All numbers, those in priors included, are in the data.
functions {
// The standard normal distribution, precise far into its tails.

// Branches for whole vectors. fmax, max and comparisons by element would leave Stan's fast memory layout.

  /** @return Each element, or 0 if it is negative. */
  vector positive_part(vector x) {
    return 0.5 * (x + abs(x));
  }

  /** @return Whether any element is below zero. */
  int any_negative(vector x) {
    return sum(abs(x) - x) > 0;
  }

  /** @return 1 for each element above zero, and otherwise 0. */
  vector above_zero(vector x) {
    return positive_part(x) ./ (abs(x) + 1e-100);
  }

  /** @return The smaller of each pair, exactly, however far apart they are. */
  vector smaller_of(vector first, vector second) {
    vector[rows(first)] excess = first - second;
    vector[rows(first)] take_second = above_zero(excess);
    return take_second .* second + (1 - take_second) .* first;
  }

  /** @return A term that makes a log density vastly negative where x was clamped to 1e-100, and is nil elsewhere. */
  vector log_zero_where_clamped(vector x) {
    return -1e-60 * inv(x);
  }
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
// The coding that models of two choices with times share. Options are 1 and 2.

  /** @return 1 where the response is the one that the stimulus calls for, and otherwise 0. */
  vector matches(data vector response, data vector stimulus) {
    return 1 - abs(response - stimulus);
  }

  /** @return The share of the way that is left to each response: w for option 1, and 1 - w for option 2. */
  vector shares_to_go(data vector response, vector w) {
    return (response - 1) + (3 - 2 * response) .* w;
  }

  /** @return One of Gauss-Legendre's 12 nodes on (0, 1). */
  real ddm_node(int node) {
    return 0.5 + (node > 6 ? 0.5 : -0.5) * {0.9815606342467192, 0.9041172563704749, 0.7699026741943047,
        0.5873179542866175, 0.3678314989981802, 0.1252334085114689}[min(node, 13 - node)];
  }

  /** @return That node's weight. */
  real ddm_weight(int node) {
    return {0.02358766819325591, 0.05346966299765922, 0.08003916427167311, 0.1015837133615330, 0.1167462682691774,
        0.1245735229067014}[min(node, 13 - node)];
  }

  /**
   * The log density of arriving at one boundary after deciding for x. The small-time series gives g up to u = 0.4,
   * and the large-time series its decline from there. Each is cut where the rest is below 1e-11.
   *
   * @param v The mean drift towards that boundary.
   * @param w The start's distance from it, as a share of a.
   */
  vector ddm_log_arrivals(vector x, vector v, vector a, vector w, vector sv) {
    int n = rows(x);
    vector[n] u = x ./ square(a);
    vector[n] past = u - 0.4;
    vector[n] late = positive_part(past);
    vector[n] rate = inv(u - late);
    vector[n] tilt = w .* rate;
    vector[n] ahead = exp(-2 * (rate + tilt));
    vector[n] behind = exp(2 * (tilt - rate));
    vector[n] further = ahead .* behind;
    vector[n] small = w + ahead .* ((w + 2) + (w + 4) .* ahead .* further)
                      + behind .* ((w - 2) + (w - 4) .* behind .* further);
    vector[n] cosine = cos(pi() * w);
    vector[n] second = 4 * exp(-0.6 * square(pi())) * cosine;
    vector[n] third = exp(-1.6 * square(pi())) * (12 * square(cosine) - 3);
    // Capped where the higher terms have vanished, because numbers near underflow are slow.
    vector[n] decay = -0.5 * square(pi()) * late;
    vector[n] headroom = decay + 40;
    vector[n] capped = positive_part(headroom) - 40;
    vector[n] large = (1 + second .* exp(3 * capped) + third .* exp(8 * capped)) ./ (1 + second + third);
    vector[n] distance = a .* w;
    vector[n] result = log(small .* large .* rate .* sqrt(rate) ./ square(a)) - 0.5 * (w .* tilt + log(2 * pi())) + decay;
    vector[n] drift = v .* (distance - 0.5 * (v .* x));
    if (sum(sv) > 0) {
      vector[n] widening = 1 + square(sv) .* x;
      result = result + (drift + 0.5 * square(sv .* distance)) ./ widening - 0.5 * log(widening);
    } else {
      result = result + drift;
    }
    return result;
  }

  /**
   * ddm_log_arrivals, averaged over decision times from x - st to x. The nodes are spread in log time, and only
   * over times that matter, since the density rises from zero too steeply for any fixed rule.
   */
  vector ddm_log_arrivals_over_times(vector x, vector v, vector a, vector w, vector sv, vector st) {
    int n = rows(x);
    int varies = sum(st) > 0;
    vector[n] span, result;
    if (varies) {
      vector[n] range = st + 1e-12;
      vector[n] distance = a .* w;
      vector[n] whole = range ./ decision_times(x, range);
      vector[n] useful = x .* (32 * inv(distance) + 2 * abs(v)) ./ distance;
      span = log1p(smaller_of(useful, whole));
    }
    // One call for both cases, because Stan copies a function's body to each call.
    for (node in 1:(varies ? 12 : 1)) {
      vector[n] earlier = x;
      if (varies) earlier = x .* exp(-ddm_node(node) * span);
      vector[n] term = ddm_log_arrivals(earlier, v, a, w, sv);
      if (varies) term = term + log(ddm_weight(node) * (span .* earlier ./ (st + 1e-12)));
      if (node == 1) result = term;
      else result = result + log1p_exp(term - result);
    }
    return result;
  }

  /** @return The log density of each response with its time. */
  vector ddm_log_densities(vector rt, data vector response, data vector stimulus, vector v, vector a, vector ter,
                           vector w, vector sv, vector sw, vector st) {
    int n = rows(rt);
    int varies = sum(sw) > 0;
    vector[n] x = decision_times(rt, ter);
    vector[n] towards = (2 * matches(response, stimulus) - 1) .* v;
    vector[n] nearest = shares_to_go(response, w);
    vector[n] range, covered, result;
    if (varies) {
      vector[n] widest = 1 - abs(2 * w - 1);
      range = smaller_of(sw, widest) + 1e-100;
      vector[n] edge = nearest - 0.5 * range;
      nearest = positive_part(edge);
      // Early responses come from the nearest starts, so the nodes cover only those within reach.
      vector[n] spread = 32 * (x .* (1 + square(sv) .* x) ./ square(a));
      vector[n] reach = spread ./ (sqrt(square(nearest) + spread) + nearest) + abs(v) .* x ./ a;
      covered = smaller_of(reach, range);
    }
    for (node in 1:(varies ? 12 : 1)) {
      vector[n] start = nearest;
      if (varies) start = nearest + ddm_node(node) * covered;
      vector[n] term = ddm_log_arrivals_over_times(x, towards, a, start, sv, st);
      if (varies) term = term + log(ddm_weight(node));
      if (node == 1) result = term;
      else result = result + log1p_exp(term - result);
    }
    if (varies) result = result + log(covered ./ range) + log_zero_where_clamped(x);
    return result;
  }

  /** @return The log probability of still being between the boundaries after x. v is the mean drift upwards. */
  real ddm_log_undecided(real x, real v, real a, real w, real sv) {
    real start = a * w;
    real widening = 1 + square(sv) * x;
    real u = x / square(a);
    if (u < 1) {
      // The start's images in the two boundaries are normal sources and sinks.
      real spread = sqrt(x * widening);
      array[9, 2] real images;
      for (k in -4:4) {
        for (side in 1:2) {
          real moved = 2 * k * a - 2 * (side - 1) * start;
          real centre = start + moved + (v + square(sv) * moved) * x;
          images[k + 5, side] = v * moved + 0.5 * square(sv * moved)
                                + log_phi_around((0.5 * a - centre) / spread, 0.5 * a / spread);
        }
      }
      return log_diff_exp(log_sum_exp(images[:, 1]), log_sum_exp(images[:, 2]));
    }
    // Later, two sine waves describe where the evidence is.
    array[24] real places;
    for (half in 0:1) {
      for (node in 1:12) {
        real place = 0.5 * (half + ddm_node(node));
        real moved = a * place - start;
        places[12 * half + node] = (v * moved + 0.5 * square(sv * moved)) / widening + log(ddm_weight(node)
            * (sin(pi() * w) * sin(pi() * place) + exp(-1.5 * square(pi()) * u) * sin(2 * pi() * w) * sin(2 * pi() * place)));
      }
    }
    return log_sum_exp(places) - 0.5 * (square(pi()) * u + square(v) * x / widening + log(widening));
  }

  /** The same, averaged over decision times from x - st to x. Sharing a name keeps Stan from copying the bodies. */
  real ddm_log_undecided(real x, real v, real a, real w, real sv, real st) {
    if (st == 0) return ddm_log_undecided(x, v, a, w, sv);
    real distance = a * fmin(w, 1 - w);
    // Next to nothing is decided before this.
    real first = fmax(x - st, fmin(0.5 * x, distance / (32 / distance + 2 * abs(v))));
    real span = log(x / first);
    real total = first > x - st ? log(first - (x - st)) : negative_infinity();
    for (node in 1:12) {
      real earlier = first * exp(ddm_node(node) * span);
      total = log_sum_exp(total, log(ddm_weight(node) * span * earlier) + ddm_log_undecided(earlier, v, a, w, sv));
    }
    return total - log(st);
  }

  /** @return The log probability of no response by time rt. */
  real ddm_lccdf(real rt, int stimulus, real v, real a, real ter, real w, real sv, real sw, real st) {
    if (rt <= ter) return 0;
    real upwards = stimulus == 2 ? v : -v;
    int n_starts = sw > 0 ? 12 : 1;
    real range = fmin(sw, 1 - abs(2 * w - 1));
    array[n_starts] real terms;
    for (node in 1:n_starts) {
      terms[node] = ddm_log_undecided(rt - ter, upwards, a, w + (ddm_node(node) - 0.5) * range, sv, st)
                    + (sw > 0 ? log(ddm_weight(node)) : 0);
    }
    return fmin(0, log_sum_exp(terms));
  }

  /**
   * The time that unit noise with this drift takes to get 1 away from its start, either way. The proposal is the
   * first term of the small-time series up to 0.64 and of the large-time series beyond; the other terms thin it.
   */
  real ddm_exit_time_rng(real drift) {
    real v = fmax(abs(drift), 1e-100);
    real rate = square(pi()) / 8 + square(v) / 2;
    real early_share = inv_logit(log(4 * rate / pi()) - v + shifted_wald_lcdf(0.64 | v, 1, 0) + 0.64 * rate);
    real x;
    real acceptance = -1;
    while (uniform_rng(0, 1) > acceptance) {
      x = 0.64 + exponential_rng(rate);
      if (bernoulli_rng(early_share)) while (x > 0.64) x = shifted_wald_rng(v, 1, 0);
      real q = exp(x > 0.64 ? -square(pi()) * x : -4 / x);
      acceptance = 1 - 3 * q + 5 * q ^ 3 - 7 * q ^ 6;
    }
    return x;
  }

  /**
   * An exact draw of a time and a response. The evidence leaves the widest interval around it that fits between the
   * boundaries, again and again until it leaves at a boundary. The side and the time of each exit are independent.
   */
  vector ddm_rng(int stimulus, real v, real a, real ter, real w, real sv, real sw, real st) {
    real upwards = (stimulus == 2 ? v : -v) + sv * std_normal_rng();
    real below = a * (w + (uniform_rng(0, 1) - 0.5) * fmin(sw, 1 - abs(2 * w - 1)));
    real above = a - below;
    real rt = ter + st * uniform_rng(0, 1);
    while (below > 0 && above > 0) {
      real radius = fmin(below, above);
      real move = bernoulli_logit_rng(2 * upwards * radius) ? radius : -radius;
      rt += square(radius) * ddm_exit_time_rng(upwards * radius);
      below += move;
      above -= move;
    }
    return [rt, 1 + (below > 0)]';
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

  /** For each situation, the log probability of a response above one limit and not above another. */
  vector log_mass_between(int batch_size, data real low_limit, data real high_limit, data vector stimulus, vector v, vector a, vector ter, vector w, vector sv, vector sw, vector st) {
    array[batch_size] real batch_result;
    for (batch_row in 1:batch_size) {
      // Taking a range and not an element leaves the vectors in Stan's fast memory layout.
      real v_here = sum(v[batch_row:batch_row]);
      real a_here = sum(a[batch_row:batch_row]);
      real ter_here = sum(ter[batch_row:batch_row]);
      real w_here = sum(w[batch_row:batch_row]);
      real sv_here = sum(sv[batch_row:batch_row]);
      real sw_here = sum(sw[batch_row:batch_row]);
      real st_here = sum(st[batch_row:batch_row]);
      real above_low = is_inf(low_limit) ? 0 : ddm_lccdf(low_limit | to_int(stimulus[batch_row]), v_here, a_here, ter_here, w_here, sv_here, sw_here, st_here);
      batch_result[batch_row] = is_inf(high_limit) ? above_low : log_diff_exp(above_low, ddm_lccdf(high_limit | to_int(stimulus[batch_row]), v_here, a_here, ter_here, w_here, sv_here, sw_here, st_here));
    }
    return to_vector(batch_result);
  }
}
data {
  int<lower=1> n_participants;
  int<lower=1> participant_count;
  // Learned in warm-up; see deviations_jacobian.
  array[3, 3] vector[participant_count] participant_precision;
  array[3] vector[participant_count] participant_pull;

  real w_typical;  // fixed

  real sv_typical;  // fixed

  real sw_typical;  // fixed

  real st_typical;  // fixed

  real v_lower, v_upper;  // its bounds
  real v_lowest;  // the typical value's range
  real v_highest;
  array[2] real v_prior;
  array[2] real v_sd_prior;
  array[2] real v_sd_range;
  int<lower=1> v_n_cells;  // a cell is a set of trials that share its value
  int<lower=1> v_n_effects;
  matrix[v_n_cells, v_n_effects] v_predictors;
  real<lower=0> v_effect_sd;
  array[v_n_cells] int<lower=1, upper=participant_count> v_participant;
  array[1] matrix[participant_count, v_n_effects] v_participant_overlap;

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
  vector[n_situations] stimulus;
  array[n_cases] int<lower=1, upper=n_situations> case_situation;
  array[n_cases] int<lower=1, upper=n_cases> cases_by_person;
  array[n_participants + 1] int<lower=0, upper=n_cases> case_edges;
  vector[n_cases] case_count;
  vector[n_cases] rt;
  vector[n_cases] response;
  real deadline;
  vector[n_situations] censored_count;
  array[n_participants + 1] int<lower=0, upper=n_situations> situation_edges;
  // Noise: times are half-Cauchy, and choices and counts are uniform.
  vector[n_cases] noise_density;
  real noise_scale, noise_late, noise_inside;
}
transformed data {
  array[n_cases] int case_person = situation_person[case_situation];
  array[n_cases] int v_by_case = v_cell[case_situation];
  array[n_cases] int a_by_case = a_cell[case_situation];
  array[n_cases] int ter_by_case = ter_cell[case_situation];
  vector[n_cases] stimulus_by_case = stimulus[case_situation];
}
parameters {
  // The median person's values.
  real<lower=v_lowest, upper=v_highest> v_typical;
  real<lower=a_lowest, upper=a_highest> a_typical;
  real<lower=ter_lowest, upper=ter_highest> ter_typical;
  real<lower=contaminant_rate_lowest, upper=contaminant_rate_highest> contaminant_rate_typical;
  // Coefficients of orthonormal contrasts and standardised covariates, on the link scale.
  vector[v_n_effects] v_effects;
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
    shared_part[:, 1] = rep_vector(v_typical, participant_count) + v_participant_overlap[1] * v_effects;
    shared_part[:, 2] = rep_vector(log(a_typical - a_lower), participant_count);
    shared_part[:, 3] = rep_vector(log(ter_typical - ter_lower), participant_count);
    participant_deviations = deviations_jacobian(participant_raw, shared_part,
        to_array_2d(chol2inv(participant_root)), participant_precision, participant_pull);
  }
}
model {
  v_typical ~ normal(v_prior[1], v_prior[2]);
  to_vector(v_effects) ~ normal(0, v_effect_sd);
  a_typical ~ lognormal(a_prior[1], a_prior[2]);
  ter_typical ~ lognormal(ter_prior[1], ter_prior[2]);
  contaminant_rate_typical ~ beta(contaminant_rate_prior[1], contaminant_rate_prior[2]);
  v_sd ~ normal(v_sd_prior[1], v_sd_prior[2]);
  a_sd ~ normal(a_sd_prior[1], a_sd_prior[2]);
  ter_sd ~ normal(ter_sd_prior[1], ter_sd_prior[2]);
  participant_deviations[:, 1] ~ normal(0, v_sd);
  participant_deviations[:, 2] ~ normal(0, a_sd);
  participant_deviations[:, 3] ~ normal(0, ter_sd);

  vector[v_n_cells] v_cells = v_typical
      + v_predictors * v_effects
      + participant_deviations[v_participant, 1];
  vector[a_n_cells] a_cells = a_lower + exp(log(a_typical - a_lower)
      + participant_deviations[a_participant, 2]);
  vector[ter_n_cells] ter_cells = ter_lower + exp(log(ter_typical - ter_lower)
      + participant_deviations[ter_participant, 3]);

  vector[n_cases] case_terms;
  {
    vector[n_cases] v = v_cells[v_by_case];
    vector[n_cases] a = a_cells[a_by_case];
    vector[n_cases] ter = ter_cells[ter_by_case];
    vector[n_cases] w = rep_vector(w_typical, n_cases);
    vector[n_cases] sv = rep_vector(sv_typical, n_cases);
    vector[n_cases] sw = rep_vector(sw_typical, n_cases);
    vector[n_cases] st = rep_vector(st_typical, n_cases);
    case_terms = ddm_log_densities(rt, response, stimulus_by_case, v, a, ter, w, sv, sw, st);
    case_terms = with_noise(case_terms, noise_density, contaminant_rate_typical);
  }
  vector[n_situations] late_terms;
  {
    vector[n_situations] v = v_cells[v_cell];
    vector[n_situations] a = a_cells[a_cell];
    vector[n_situations] ter = ter_cells[ter_cell];
    vector[n_situations] w = rep_vector(w_typical, n_situations);
    vector[n_situations] sv = rep_vector(sv_typical, n_situations);
    vector[n_situations] sw = rep_vector(sw_typical, n_situations);
    vector[n_situations] st = rep_vector(st_typical, n_situations);
    late_terms = with_noise(log_mass_between(n_situations, deadline, positive_infinity(), stimulus, v, a, ter, w, sv, sw, st), rep_vector(noise_late, n_situations), contaminant_rate_typical);
  }
  target += dot_product(case_count, case_terms);
  target += dot_product(censored_count, late_terms);
}
generated quantities {
  vector[want_totals * n_participants] participant_log_lik;
  vector[want_log_lik * n_cases] case_log_lik;
  vector[want_log_lik * n_situations] late_log_lik;
  matrix[want_replicates * n_trials, 2] replicates;
  if (want_totals || want_log_lik || want_replicates) {
    vector[v_n_cells] v_cells = v_typical
        + v_predictors * v_effects
        + participant_deviations[v_participant, 1];
    vector[a_n_cells] a_cells = a_lower + exp(log(a_typical - a_lower)
        + participant_deviations[a_participant, 2]);
    vector[ter_n_cells] ter_cells = ter_lower + exp(log(ter_typical - ter_lower)
        + participant_deviations[ter_participant, 3]);
    vector[n_cases] case_terms;
    {
      vector[n_cases] v = v_cells[v_by_case];
      vector[n_cases] a = a_cells[a_by_case];
      vector[n_cases] ter = ter_cells[ter_by_case];
      vector[n_cases] w = rep_vector(w_typical, n_cases);
      vector[n_cases] sv = rep_vector(sv_typical, n_cases);
      vector[n_cases] sw = rep_vector(sw_typical, n_cases);
      vector[n_cases] st = rep_vector(st_typical, n_cases);
      case_terms = ddm_log_densities(rt, response, stimulus_by_case, v, a, ter, w, sv, sw, st);
      case_terms = with_noise(case_terms, noise_density, contaminant_rate_typical);
    }
    vector[n_situations] late_terms;
    {
      vector[n_situations] v = v_cells[v_cell];
      vector[n_situations] a = a_cells[a_cell];
      vector[n_situations] ter = ter_cells[ter_cell];
      vector[n_situations] w = rep_vector(w_typical, n_situations);
      vector[n_situations] sv = rep_vector(sv_typical, n_situations);
      vector[n_situations] sw = rep_vector(sw_typical, n_situations);
      vector[n_situations] st = rep_vector(st_typical, n_situations);
      late_terms = with_noise(log_mass_between(n_situations, deadline, positive_infinity(), stimulus, v, a, ter, w, sv, sw, st), rep_vector(noise_late, n_situations), contaminant_rate_typical);
    }
    vector[n_participants] own_log_lik = sum_by_person(case_count[cases_by_person] .* case_terms[cases_by_person], case_edges);
    own_log_lik += sum_by_person(censored_count .* late_terms, situation_edges);
    if (want_totals) participant_log_lik = own_log_lik;
    if (want_log_lik) {
      case_log_lik = case_terms;
      late_log_lik = late_terms;
    }
    for (this_trial in 1:rows(replicates)) {
      int here = trial_situation[this_trial];
      if (bernoulli_rng(contaminant_rate_typical)) replicates[this_trial] = [abs(cauchy_rng(0, noise_scale)), discrete_range_rng(1, n_options)];
      else replicates[this_trial] = ddm_rng(to_int(stimulus[here]), v_cells[v_cell[here]], a_cells[a_cell[here]], ter_cells[ter_cell[here]], w_typical, sv_typical, sw_typical, st_typical)';
    }
  }
}
