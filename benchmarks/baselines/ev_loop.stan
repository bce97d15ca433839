// The hierarchical EV model as it is usually written: non-centred, with a loop over people and trials.
data {
  int N, T;
  array[N] int trials;
  array[N, T] int deck;
  array[N, T] real win, loss;
}
parameters {
  real<lower=0, upper=1> w_group, a_group;
  real<lower=-2, upper=2> c_group;
  real<lower=0> w_sd, a_sd, c_sd;
  vector[N] w_z, a_z, c_z;
}
model {
  vector[N] w = inv_logit(logit(w_group) + w_sd * w_z);
  vector[N] a = inv_logit(logit(a_group) + a_sd * a_z);
  vector[N] c = -2 + 4 * inv_logit(logit((c_group + 2) / 4) + c_sd * c_z);
  [w_sd, a_sd, c_sd] ~ std_normal();
  w_z ~ std_normal();
  a_z ~ std_normal();
  c_z ~ std_normal();
  for (i in 1:N) {
    vector[4] expectancy = rep_vector(0, 4);
    for (t in 1:trials[i]) {
      int d = deck[i, t];
      if (t > 1) d ~ categorical_logit(pow((t - 1) / 10.0, c[i]) * expectancy);
      expectancy[d] += a[i] * ((1 - w[i]) * win[i, t] - w[i] * loss[i, t] - expectancy[d]);
    }
  }
}
