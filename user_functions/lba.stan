// /// model
// kind = "distribution"
// title = "Linear ballistic accumulator model of two choices and their times"
// description = """
// Each response has an accumulator that starts uniformly between 0 and A, and rises in a straight line to the
// threshold A + B. The first to arrive gives the response, ter later. Slopes are normal, truncated at 0, with mean
// v_correct and sd s for the correct response, and mean v_error and sd 1 for the other. For one accumulator, with
// x = t - ter, z1 = (B/x - v)/s and z2 = ((A + B)/x - v)/s:
//
//     f(x) = (v (Phi(z2) - Phi(z1)) + s (phi(z1) - phi(z2))) / (A Phi(v/s))
//     p(response, t) = f_winner(x) (1 - F_loser(x))
//
// B is the gap between the top of the start range and the threshold, so it is the parameter for caution. With
// `--free w` the gaps are 2 B w for option 1 and 2 B (1 - w) for option 2, so that a w above 0.5 favours option 2.
// Without a stimulus, option 2 is the correct response."""
// citation = "Brown & Heathcote (2008)"
// task = "response_times"
//
// [columns]
// rt = { type = "response_time" }
// response = { type = "choice", options = 2 }
// stimulus = { type = "choice", role = "given", label = "the correct response", default = 2, aliases = ["correct_response", "correct_answer", "corr_ans", "correct_key"] }
//
// [parameters]
// v_correct = { label = "mean drift rate of the correct response", unit = "1/s", prior = "normal(3, 1.5)", sd_prior = "normal(0, 1)" }
// v_error = { label = "mean drift rate of the wrong response", unit = "1/s", prior = "normal(1, 1.5)", sd_prior = "normal(0, 1)" }
// A = { label = "range of the start", lower = 0, prior = "lognormal(-0.4, 0.6)", sd_prior = "normal(0, 0.5)" }
// B = { label = "gap from the start range to the threshold", lower = 0, prior = "lognormal(-0.2, 0.6)", sd_prior = "normal(0, 0.5)", aliases = ["b"] }
// ter = { label = "non-decision time", unit = "s", lower = 0, prior = "lognormal(-1.7, 0.6)", sd_prior = "normal(0, 0.5)", role = "shift", aliases = ["t", "t0", "ndt", "tau"] }
// w = { label = "bias towards option 2", lower = 0, upper = 1, prior = "beta(10, 10)", sd_prior = "normal(0, 0.5)", fixed = 0.5, aliases = ["z", "bias"] }
// s = { label = "sd of the correct response's drift rate", unit = "1/s", lower = 0, prior = "lognormal(0, 0.5)", sd_prior = "normal(0, 0.5)", fixed = 1 }
// ///
functions {
  #include "normal_tails.stan"
  #include "two_choices.stan"

  // To arrive after x, the standardised slope must be z, which the start spreads evenly over middle +- half.

  /** @return The log of the integral of the normal's upper tail, from z upwards. */
  real lba_log_tail_area(real z) {
    if (z < 30) return log(exp(log_bell(z)) - z * exp(log_phi(-z)));
    real r = inv_square(z);
    return log_bell(z) + log(r * (1 - r * (3 - r * (15 - r * (105 - 945 * r)))));
  }

  /** @return One accumulator's log density, log CDF and log survival after x, precise for any values. */
  array[] real lba_accumulator(real x, real v, real s, real A, real B) {
    real half = 0.5 * A / (x * s);
    real slope = (B + 0.5 * A) / (x * s);
    real middle = slope - v / s;
    real density, arrived, waiting;
    if (half * (1 + abs(middle)) < 0.02) {
      // The closed forms would cancel, and three Gauss-Legendre nodes are exact enough.
      array[3, 3] real terms;
      for (node in 1:3) {
        real own = slope + (node - 2) * sqrt(0.6) * half;
        real log_weight = log((node == 2 ? 8 : 5) / 18.0);
        terms[1, node] = log_weight + log(own / x) + log_bell(own - v / s);
        terms[2, node] = log_weight + log_phi(v / s - own);
        terms[3, node] = log_weight + log_phi_around(0.5 * own - v / s, 0.5 * own);
      }
      density = log_sum_exp(terms[1]);
      arrived = log_sum_exp(terms[2]);
      waiting = log_sum_exp(terms[3]);
    } else {
      real near = abs(middle) - half;
      real log_mass = log_phi_around(middle, half);
      real log_edges = log_bell(near) - log_mass;
      // The difference of two vast logs has no digits left; the ratio tends to near.
      real edges = near > 1e4 ? near : -exp(log_edges) * expm1(-2 * abs(middle) * half);
      real log_tail = log_diff_exp(lba_log_tail_area(near), lba_log_tail_area(near + 2 * half)) - log(2 * half);
      density = log_mass + log((v + s * (middle > 0 ? edges : -edges)) / A);
      arrived = middle > 0 ? log_tail : log1m_exp(log_tail);
      waiting = middle > 0 ? log_diff_exp(log_phi(v / s), log_tail) : log_diff_exp(log_tail, log_phi(-v / s));
    }
    real log_positive = log_phi(v / s);
    return {density - log_positive, arrived - log_positive, waiting - log_positive};
  }

  /** The same with an sd of 1. Sharing a name keeps Stan from copying the long body to each call. */
  array[] real lba_accumulator(real x, real v, real A, real B) {
    return lba_accumulator(x, v, 1.0, A, B);
  }

  /** @return Each winner's log density. */
  vector lba_log_arrivals(vector middle, vector half, vector mean_slope) {
    int n = rows(middle);
    vector[n] signed = middle + 1e-30;
    vector[n] distance = abs(signed);
    vector[n] near = distance - half;
    vector[n] far = distance + half;
    vector[n] drop = exp(-2 * (distance .* half));
    return log(mean_slope .* (mills_ratios(near) - drop .* mills_ratios(far)) + signed ./ distance .* (1 - drop))
           - 0.5 * (square(near) + log(2 * pi()));
  }

  /** @return The integral of the normal CDF up to each z. */
  vector lba_cdf_areas(vector z) {
    vector[rows(z)] mirrored = -z;
    return z .* upper_tails(mirrored) + inv_sqrt(2 * pi()) * exp(-0.5 * square(z));
  }

  /** @return The log density of each response with its time. */
  vector lba_log_densities(vector rt, data vector response, data vector stimulus, vector v_correct, vector v_error,
                           vector A, vector B, vector ter, vector w, vector s) {
    int n = rows(rt);
    vector[n] clamped = decision_times(rt, ter);
    vector[n] x = clamped + 1e-30;
    vector[n] advantage = matches(response, stimulus) .* (v_correct - v_error);
    vector[n] s_winner = 1 + matches(response, stimulus) .* (s - 1);
    vector[n] s_loser = s + 1 - s_winner;
    vector[n] B_winner = 2 * (B .* shares_to_go(response, w));
    vector[n] B_loser = 2 * B - B_winner;
    // From here on, slopes are in sds.
    vector[n] v_winner = (v_error + advantage) ./ s_winner;
    vector[n] v_loser = (v_correct - advantage) ./ s_loser;
    vector[n] half_winner = 0.5 * (A ./ (x .* s_winner));
    vector[n] width_loser = A ./ (x .* s_loser);
    // The closed forms lose digits at extreme drifts, and where the start range is slight for so long a time.
    vector[n] room = 225 - square(v_loser - 10);
    vector[n] winner_room = 600 - square(v_winner);
    vector[n] width_room = width_loser - 1e-3;
    vector[n] result;
    if (any_negative(room) || any_negative(winner_room) || any_negative(width_room)) {
      array[n] real terms;
      for (i in 1:n) {
        real time = sum(x[i:i]);
        real range = sum(A[i:i]);
        real sd_winner = sum(s_winner[i:i]);
        real sd_loser = sum(s_loser[i:i]);
        array[3] real winner = lba_accumulator(time, sum(v_winner[i:i]) * sd_winner, sd_winner, range, sum(B_winner[i:i]));
        array[3] real loser = lba_accumulator(time, sum(v_loser[i:i]) * sd_loser, sd_loser, range, sum(B_loser[i:i]));
        terms[i] = winner[1] + loser[3];
      }
      result = log_zero_where_clamped(clamped) + to_vector(terms);
    } else {
      vector[n] middle = B_winner ./ (x .* s_winner) + half_winner - v_winner;
      vector[n] lowest = B_loser ./ (x .* s_loser) - v_loser;
      vector[n] highest = lowest + width_loser;
      vector[n] negative_loser = upper_tails(v_loser);
      vector[n] against_winner = -v_winner;
      vector[n] waiting = (lba_cdf_areas(highest) - lba_cdf_areas(lowest)) ./ width_loser - negative_loser;
      result = log_zero_where_clamped(clamped) + lba_log_arrivals(middle, half_winner, v_winner)
               + log(waiting .* s_winner ./ (A .* (1 - negative_loser) .* upper_tails(against_winner)));
    }
    return result;
  }

  /** @return The log probability of either response by time rt. */
  real lba_lcdf(real rt, int stimulus, real v_correct, real v_error, real A, real B, real ter, real w, real s) {
    if (rt <= ter) return negative_infinity();
    real B_correct = 2 * B * (stimulus == 1 ? w : 1 - w);
    array[3] real correct = lba_accumulator(rt - ter, v_correct, s, A, B_correct);
    array[3] real wrong = lba_accumulator(rt - ter, v_error, A, 2 * B - B_correct);
    return log_sum_exp(correct[2], correct[3] + wrong[2]);
  }

  /** @return The log probability of no response by time rt. */
  real lba_lccdf(real rt, int stimulus, real v_correct, real v_error, real A, real B, real ter, real w, real s) {
    if (rt <= ter) return 0;
    real B_correct = 2 * B * (stimulus == 1 ? w : 1 - w);
    array[3] real correct = lba_accumulator(rt - ter, v_correct, s, A, B_correct);
    array[3] real wrong = lba_accumulator(rt - ter, v_error, A, 2 * B - B_correct);
    return correct[3] + wrong[3];
  }

  /** @return One accumulator's time to arrive. The slope is drawn by inverting its upper tail. */
  real lba_arrival_rng(real v, real s, real A, real B) {
    real slope = v - s * std_normal_log_qf(log_phi(v / s) - exponential_rng(1));
    return (B + A * uniform_rng(0, 1)) / fmax(slope, 1e-300);
  }

  /** @return A time and a response. */
  vector lba_rng(int stimulus, real v_correct, real v_error, real A, real B, real ter, real w, real s) {
    real B_correct = 2 * B * (stimulus == 1 ? w : 1 - w);
    real correct = lba_arrival_rng(v_correct, s, A, B_correct);
    real wrong = lba_arrival_rng(v_error, 1, A, 2 * B - B_correct);
    return [ter + fmin(correct, wrong), correct < wrong ? stimulus : 3 - stimulus]';
  }
}
