// Steps that learners of payoffs share. A function in a model that includes this file can take `utility`, say,
// as an argument.
functions {
  /** @return 1 for each element above zero, and otherwise 0. */
  vector is_positive(data vector x) {
    vector[rows(x)] flags;
    for (i in 1:rows(x)) flags[i] = x[i] > 0;
    return flags;
  }

  /** @return The log of each element's size, or 0 for a zero, whose powers must be masked. */
  vector log_sizes(data vector x) {
    return log(abs(x) + (1 - is_positive(abs(x))));
  }

  /** @return 3^x - 1. The log of 3 is written out, or stanc would call the slow lmultiply. */
  vector power_of_three_less_one(vector x) {
    return expm1(1.0986122886681098 * x);
  }

  vector step_gained(data vector net) {
    return is_positive(net);
  }

  vector step_lost(data vector net) {
    return is_positive(-net);
  }

  vector step_log_size(data vector net) {
    return log_sizes(net);
  }

  /** @return net^alpha for a gain, and -lambda (-net)^alpha for a loss. pow would be several times slower. */
  vector step_utility(data vector gained, data vector lost, data vector log_size, vector alpha, vector lambda) {
    return (gained - lambda .* lost) .* exp(alpha .* log_size);
  }

  /** @return What the softmax multiplies values by. */
  vector step_sensitivity(vector c) {
    return power_of_three_less_one(c);
  }
}
