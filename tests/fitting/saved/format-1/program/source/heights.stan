// /// model
// kind = "program"
// log_likelihood = ["log_lik"]
// replicates = { y = "y_again" }
// ///
data {
  int<lower=1> n;
  vector[n] y;
}
parameters {
  real mu;
  real<lower=0> sigma;
}
model {
  mu ~ normal(0, 10);
  sigma ~ exponential(0.5);
  y ~ normal(mu, sigma);
}
generated quantities {
  vector[n] log_lik;
  for (i in 1:n) log_lik[i] = normal_lpdf(y[i] | mu, sigma);
  array[n] real y_again = normal_rng(rep_vector(mu, n), sigma);
}
