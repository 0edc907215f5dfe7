"""The benchmark suite of latent optimizers."""
