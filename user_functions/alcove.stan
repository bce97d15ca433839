// /// model
// kind = "learner"
// title = "ALCOVE, an exemplar model of category learning"
// description = """
// Each distinct stimulus of a session is an exemplar e_j. A stimulus x activates it by
// h_j = exp(-c sum_i alpha_i |e_ji - x_i|), category k gets the output o_k = sum_j w_kj h_j, and choices are a
// softmax of phi o. The teacher t_k is max(1, o_k) for the right category and min(-1, o_k) for the others.
// From the old weights, w_kj += lambda_w (t_k - o_k) h_j, and
// alpha_i -= lambda_alpha sum_j [sum_k (t_k - o_k) w_kj] h_j c |e_ji - x_i|, kept at or above 0.
// Weights start at 0, and attention alpha at equal values that sum to 1. Every trial has feedback.
// The priors suit features that range from 0 to 1; `--payoff-scale` divides larger ones."""
// citation = "Kruschke (1992)"
// states = ["attention", "weight"]
//
// [columns]
// feature = { type = "features", aliases = ["dimension", "dim", "x"], example = 3, scale = 1 }
// response = { type = "choice" }
// category = { type = "choice", role = "outcome", label = "the right category", aliases = ["correct_category", "correct_response"] }
//
// [parameters]
// c = { label = "specificity", lower = 0, prior = "lognormal(1.8, 0.4)", sd_prior = "normal(0, 0.5)" }
// phi = { label = "response consistency", lower = 0, prior = "lognormal(0.7, 0.5)", sd_prior = "normal(0, 0.5)" }
// lambda_w = { label = "learning rate of weights", lower = 0, upper = 1, prior = "lognormal(-2.5, 0.7)" }
// lambda_alpha = { label = "learning rate of attention", lower = 0, upper = 1, prior = "lognormal(-4.5, 1)" }
// ///
functions {
  /** @return Each element, or 0 if it is negative. fmax would leave Stan's fast memory layout. */
  matrix at_least_zero(matrix x) {
    return 0.5 * (x + abs(x));
  }

  /** @return The nth run of `width` columns. */
  matrix nth_block(matrix x, int n, int width) {
    return x[:, (width * (n - 1) + 1):(width * n)];
  }

  /** @return A row for each person and a column for each feature. */
  matrix alcove_start_attention(int n_rows, int n_features) {
    return rep_matrix(1.0 / n_features, n_rows, n_features);
  }

  /** @return A block for each category, with a column for each exemplar. */
  matrix alcove_start_weight(int n_rows, int n_options, int n_exemplars) {
    return rep_matrix(0, n_rows, n_options * n_exemplars);
  }

  /** @return |e_ji - x_i|: a block for each feature, with a column for each exemplar. */
  matrix alcove_gap(data matrix feature, data matrix exemplars, int n_exemplars) {
    matrix[rows(exemplars), cols(exemplars)] gap;
    for (j in 1:cols(exemplars)) gap[:, j] = abs(exemplars[:, j] - feature[:, (j - 1) %/% n_exemplars + 1]);
    return gap;
  }

  /** @param has_exemplar 0 in the columns beyond a session's own exemplars. */
  matrix alcove_activation(matrix attention, data matrix gap, data matrix has_exemplar, vector c) {
    int J = cols(has_exemplar);
    matrix[rows(gap), J] distance_to = diag_pre_multiply(attention[:, 1], gap[:, 1:J]);
    for (i in 2:cols(attention)) distance_to += diag_pre_multiply(attention[:, i], gap[:, (J * (i - 1) + 1):(J * i)]);
    return has_exemplar .* exp(diag_pre_multiply(-c, distance_to));
  }

  matrix alcove_output(matrix weight, matrix activation, int n_options) {
    matrix[rows(weight), n_options] outputs;
    for (k in 1:n_options) outputs[:, k] = rows_dot_product(activation, nth_block(weight, k, cols(activation)));
    return outputs;
  }

  matrix alcove_logits(matrix output, matrix phi) {
    return phi .* output;
  }

  /** @return 1 for the right category and -1 for the others. */
  matrix alcove_goal(data vector category, int n_options) {
    matrix[rows(category), n_options] goal;
    for (i in 1:rows(category)) goal[i] = 2 * one_hot_row_vector(n_options, to_int(category[i])) - 1;
    return goal;
  }

  /** @return The teacher less the output. An output beyond its goal is no error. */
  matrix alcove_prediction_error(matrix output, data matrix goal) {
    return goal .* at_least_zero(1 - goal .* output);
  }

  matrix alcove_learn_attention(matrix attention, matrix weight, matrix activation, matrix prediction_error,
                                data matrix gap, int n_exemplars, vector c, vector lambda_alpha) {
    int J = n_exemplars;
    matrix[rows(gap), J] blame = diag_pre_multiply(prediction_error[:, 1], nth_block(weight, 1, J));
    for (k in 2:cols(prediction_error)) blame += diag_pre_multiply(prediction_error[:, k], nth_block(weight, k, J));
    blame = blame .* activation;
    matrix[rows(gap), cols(attention)] slope;
    for (i in 1:cols(attention)) slope[:, i] = rows_dot_product(blame, gap[:, (J * (i - 1) + 1):(J * i)]);
    return at_least_zero(attention - diag_pre_multiply(lambda_alpha .* c, slope));
  }

  matrix alcove_learn_weight(matrix weight, matrix activation, matrix prediction_error, vector lambda_w) {
    int J = cols(activation);
    matrix[rows(weight), cols(weight)] change;
    for (k in 1:cols(prediction_error)) {
      change[:, (J * (k - 1) + 1):(J * k)] = diag_pre_multiply(lambda_w .* prediction_error[:, k], activation);
    }
    return weight + change;
  }
}
