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
