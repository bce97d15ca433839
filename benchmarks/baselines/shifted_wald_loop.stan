// The tutorial's hierarchical shifted Wald as it is usually written: one call of the density for each trial.
functions {
  real shifted_wald_lpdf(real rt, real v, real a, real ter) {
    real x = rt - ter;
    return log(a) - 0.5 * log(2 * pi()) - 1.5 * log(x) - square(a - v * x) / (2 * x);
  }
}
data {
  int N, T;
  array[T] int person;
  vector[T] rt;
  vector[N] fastest;
}
parameters {
  real<lower=0, upper=10> v_group, a_group;
  real<lower=0, upper=1> ter_group, ter_sd;
  real<lower=0, upper=5> v_sd, a_sd;
  vector<lower=0>[N] v, a;
  vector<lower=0, upper=fastest>[N] ter;
}
model {
  v ~ normal(v_group, v_sd);
  a ~ normal(a_group, a_sd);
  ter ~ normal(ter_group, ter_sd);
  for (t in 1:T) rt[t] ~ shifted_wald(v[person[t]], a[person[t]], ter[person[t]]);
}
