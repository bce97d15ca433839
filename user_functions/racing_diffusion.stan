// /// model
// kind = "distribution"
// title = "Racing diffusion model of two choices and their times"
// description = """
// Each response has an accumulator that drifts, with unit noise, from 0 to its boundary. The first to arrive gives
// the response, ter later. The correct response's drifts at v_correct and the other at v_error. With f and F the
// density and CDF of a Wald finishing time (see shifted-wald), and x = t - ter:
//
//     p(response, t) = f_winner(x) (1 - F_loser(x))
//
// Both boundaries are a, and the start does not vary. With `--free w` they are 2 a w for option 1 and 2 a (1 - w)
// for option 2, so that a w above 0.5 favours option 2. Without a stimulus, option 2 is the correct response."""
// citation = "Tillman, Van Zandt & Logan (2020)"
// task = "response_times"
//
// [columns]
// rt = { type = "response_time" }
// response = { type = "choice", options = 2 }
// stimulus = { type = "choice", role = "given", label = "the correct response", default = 2, aliases = ["correct_response", "correct_answer", "corr_ans", "correct_key"] }
//
// [parameters]
// v_correct = { label = "drift rate of the correct response", unit = "1/s", lower = 0, prior = "lognormal(1.2, 0.6)" }
// v_error = { label = "drift rate of the wrong response", unit = "1/s", lower = 0, prior = "lognormal(0.3, 1)", sd_prior = "normal(0, 1.5)" }
// a = { label = "boundary", lower = 0, prior = "lognormal(0.2, 0.6)", aliases = ["b", "threshold"] }
// ter = { label = "non-decision time", unit = "s", lower = 0, prior = "lognormal(-1.5, 0.6)", role = "shift", aliases = ["t", "t0", "ndt", "tau"] }
// w = { label = "bias towards option 2", lower = 0, upper = 1, prior = "beta(10, 10)", sd_prior = "normal(0, 0.5)", fixed = 0.5, aliases = ["z", "bias"] }
// ///
functions {
  #include "normal_tails.stan"
  #include "shifted_wald.stan"
  #include "two_choices.stan"

  /** @return The log probability that each accumulator is still short of its boundary after deciding for x. */
  vector racing_diffusion_log_survivals(vector x, vector v, vector a) {
    int n = rows(x);
    vector[n] per_sd = inv_sqrt(x);
    vector[n] travelled = v .* x;
    vector[n] past = (travelled - a) .* per_sd;
    vector[n] mirrored = (travelled + a) .* per_sd;
    vector[n] log_weight = 2 * (a .* v);
    vector[n] room = 1000 - log_weight - square(positive_part(past));
    vector[n] result;
    if (any_negative(room) || sum(exp(log_weight - 200)) > 1) {
      vector[n] short_of = -past;
      vector[n] mirror_short_of = -mirrored;
      vector[n] log_short = log_phis(short_of);
      result = log_short + log1m_exp(log_weight + log_phis(mirror_short_of) - log_short);
    } else {
      result = log(upper_tails(past) - exp(log_weight) .* upper_tails(mirrored));
    }
    return result;
  }

  /** @return The log density of each response with its time. */
  vector racing_diffusion_log_densities(vector rt, data vector response, data vector stimulus, vector v_correct,
                                        vector v_error, vector a, vector ter, vector w) {
    int n = rows(rt);
    vector[n] x = decision_times(rt, ter);
    vector[n] advantage = matches(response, stimulus) .* (v_correct - v_error);
    vector[n] v_winner = v_error + advantage;
    vector[n] v_loser = v_correct - advantage;
    vector[n] both = 2 * a;
    vector[n] a_winner = both .* shares_to_go(response, w);
    vector[n] a_loser = both - a_winner;
    return shifted_wald_log_densities(rt, v_winner, a_winner, ter) + racing_diffusion_log_survivals(x, v_loser, a_loser);
  }

  /** @return The log probability of either response by time rt. */
  real racing_diffusion_lcdf(real rt, int stimulus, real v_correct, real v_error, real a, real ter, real w) {
    if (rt <= ter) return negative_infinity();
    real a_correct = 2 * a * (stimulus == 1 ? w : 1 - w);
    return log_sum_exp(shifted_wald_lcdf(rt | v_correct, a_correct, ter),
                       shifted_wald_lccdf(rt | v_correct, a_correct, ter)
                       + shifted_wald_lcdf(rt | v_error, 2 * a - a_correct, ter));
  }

  /** @return The log probability of no response by time rt. */
  real racing_diffusion_lccdf(real rt, int stimulus, real v_correct, real v_error, real a, real ter, real w) {
    real a_correct = 2 * a * (stimulus == 1 ? w : 1 - w);
    return shifted_wald_lccdf(rt | v_correct, a_correct, ter) + shifted_wald_lccdf(rt | v_error, 2 * a - a_correct, ter);
  }

  /** @return A time and a response. */
  vector racing_diffusion_rng(int stimulus, real v_correct, real v_error, real a, real ter, real w) {
    real first = shifted_wald_rng(fmax(stimulus == 1 ? v_correct : v_error, 1e-100), 2 * a * w, ter);
    real second = shifted_wald_rng(fmax(stimulus == 2 ? v_correct : v_error, 1e-100), 2 * a * (1 - w), ter);
    return [fmin(first, second), 1 + (second < first)]';
  }
}
