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
