// /// model
// kind = "distribution"
// title = "SIMPLE, a model of free recall"
// description = """
// An item is recalled as far as it stands out from the others of its list in log time. With m the time from an
// item to recall, and j and k running over the list's items:
//
//     similarity_ij = exp(-c |log m_i - log m_j|)
//     d_ij = similarity_ij / sum_k similarity_ik
//     p_i = min(1, sum_j logistic(s (d_ij - t)))
//     recalled_i ~ Binomial(presented_i, p_i)
//
// A row is a serial position of one kind of list, or with `presented` = 1 one item of a single list. Every item
// needs its row. Items that `--where` leaves out are not scored, but still interfere with the rest.
// This is the model's form in Lee & Wagenmakers' Bayesian Cognitive Modeling."""
// citation = "Brown, Neath & Chater (2007)"
//
// [columns]
// recalled = { type = "count", label = "times that the item was recalled", upper = "presented", aliases = ["n_recalled"] }
// presented = { type = "count", label = "times that it was presented", aliases = ["n_presented", "n_lists"], example = 100 }
// retention = { type = "real", label = "time from the item to recall, in any one unit", lower = 1e-9, aliases = ["retention_s", "retention_time", "retention_interval"], listed = [20, 18, 16, 14, 12, 10, 8, 6, 4, 2] }
//
// [parameters]
// c = { label = "distinctiveness", lower = 0, upper = 100, prior = "lognormal(2.6, 0.7)" }
// s = { label = "steepness of the threshold", lower = 0, upper = 100, prior = "lognormal(2.3, 0.5)", sd_prior = "normal(0, 0.5)" }
// t = { label = "threshold", lower = 0, upper = 1, prior = "beta(5, 4)", sd_prior = "normal(0, 0.5)" }
// ///
functions {
  #include "clamps.stan"

  /** @return 1 where a row of lists has an item, and 0 in its padding. */
  matrix simple_items(data matrix list_retention) {
    return list_retention ./ (list_retention + 1e-300);
  }

  /** @return Each item's sum over its list, which is its probability of recall unless it is above 1. */
  vector simple_strengths(data vector retention, data matrix list_retention, vector c, vector s, vector t) {
    int n = rows(list_retention);
    int width = cols(list_retention);
    matrix[n, width] similarity = simple_items(list_retention) .* exp(rep_matrix(-c, width)
        .* abs(log(list_retention + 1 - simple_items(list_retention)) - rep_matrix(log(retention), width)));
    vector[n] slope = s ./ (similarity * ones_vector(width));
    vector[n] threshold = s .* t;
    matrix[n, width] odds_against = exp(rep_matrix(threshold, width) - rep_matrix(slope, width) .* similarity);
    return (simple_items(list_retention) ./ (1 + odds_against)) * ones_vector(width);
  }

  /** @return The log probability of each count. */
  vector simple_log_densities(data vector recalled, data vector presented, data vector retention,
                              data matrix list_retention, vector c, vector s, vector t) {
    int n = rows(recalled);
    vector[n] strength = simple_strengths(retention, list_retention, c, s, t);
    vector[n] excess = strength - 1;
    vector[n] lack = -excess;
    vector[n] forgetting = positive_part(lack) + 1e-100;
    return (lgamma(presented + 1) - lgamma(recalled + 1) - lgamma(presented - recalled + 1))
           + recalled .* log(strength - positive_part(excess))
           + (presented - recalled) .* (log(forgetting) + log_zero_where_clamped(forgetting));
  }

  /** @return A number of recalls. */
  int simple_rng(int presented, data real retention, data vector list_retention, real c, real s, real t) {
    return binomial_rng(presented, fmin(1, sum(simple_strengths([retention]', to_matrix(list_retention'), [c]', [s]', [t]'))));
  }
}
