/**
 * Add ten trials, of which one was a success.
 *
 * @param n The number of trials so far.
 * @param k The number of successes so far.
 * @return The new numbers of trials and of successes.
 */
vector observed_plus(int n, int k) {
  return [n + 10, k + 1]';
}
