functions {
  #include "alcove.stan"
  #include "orl.stan"
  #include "pvl_decay.stan"
  #include "pvl_delta.stan"
  #include "rescorla_wagner.stan"
  #include "vpp.stan"
  #include "vse.stan"
  #include "ddm.stan"
  #include "ex_gaussian.stan"
  #include "ex_wald.stan"
  #include "lba.stan"
  #include "racing_diffusion.stan"
  #include "shifted_lognormal.stan"
  #include "simple.stan"

  // Stan's own diffusion density, of the upper boundary.
  real log_wiener(real rt, real a, real ter, real w, real v, real sv, real sw, real st) {
    return wiener_lpdf(rt | a, ter, w, v, sv, sw, st, 1e-8);
  }
}
