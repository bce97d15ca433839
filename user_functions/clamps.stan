// Branches for whole vectors. fmax, max and comparisons by element would leave Stan's fast memory layout.
functions {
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
}
