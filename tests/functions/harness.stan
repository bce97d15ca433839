// Every built-in model's functions are tested through this one file, which is compiled once.
functions {
  #include "alcove.stan"
  #include "binomial.stan"
  #include "ddm.stan"
  #include "ev.stan"
  #include "ex_gaussian.stan"
  #include "ex_wald.stan"
  #include "lba.stan"
  #include "orl.stan"
  #include "pvl_decay.stan"
  #include "pvl_delta.stan"
  #include "racing_diffusion.stan"
  #include "rescorla_wagner.stan"
  #include "shifted_lognormal.stan"
  #include "shifted_wald.stan"
  #include "simple.stan"
  #include "vpp.stan"
  #include "vse.stan"

  // Stan's own diffusion density, of the upper boundary.
  real log_wiener(real rt, real a, real ter, real w, real v, real sv, real sw, real st) {
    return wiener_lpdf(rt | a, ter, w, v, sv, sw, st, 1e-8);
  }

  // For the tests of calling itself.
  real checked_root(real x) {
    if (x < 0) reject("x is negative: ", x);
    return sqrt(x);
  }
  array[,] int table_of_sums(array[] int left, int width) {
    array[size(left), width] int sums;
    for (i in 1:size(left)) for (j in 1:width) sums[i, j] = left[i] + j;
    return sums;
  }
  row_vector column_totals(matrix x) {
    return ones_row_vector(rows(x)) * x;
  }
  real halved(real x) {
    return x / 2;
  }
  int halved(int x) {
    return x %/% 2;
  }
  vector pair_rng(real centre) {
    return [normal_rng(centre, 1), centre]';
  }
  tuple(real, real) both_signs(real x) {
    return (x, -x);
  }
}
