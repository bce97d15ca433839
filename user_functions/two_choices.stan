// The coding that models of two choices with times share. Options are 1 and 2.
functions {
  /** @return 1 where the response is the one that the stimulus calls for, and otherwise 0. */
  vector matches(data vector response, data vector stimulus) {
    return 1 - abs(response - stimulus);
  }

  /** @return The share of the way that is left to each response: w for option 1, and 1 - w for option 2. */
  vector shares_to_go(data vector response, vector w) {
    return (response - 1) + (3 - 2 * response) .* w;
  }
}
