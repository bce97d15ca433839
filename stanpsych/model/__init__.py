"""Read and validate a model file; find models; priors and links."""
