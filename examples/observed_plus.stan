// /// model
// kind = "program"
// title = "A rate, after ten more trials with one more success"
// citation = "Wetzels, Lee & Wagenmakers (2010), Behavior Research Methods 42, 884-897"
//
// [parameters]
// theta = { label = "rate of success" }
// ///
functions {
  #include "observed_plus_function.stan"
}
data {
  int<lower=0> n;
  int<lower=0, upper=n> k;
}
transformed data {
  vector[2] totals = observed_plus(n, k);
}
parameters {
  real<lower=0, upper=1> theta;
}
model {
  theta ~ uniform(0, 1);
  to_int(totals[2]) ~ binomial(to_int(totals[1]), theta);
}
