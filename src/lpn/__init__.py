"""Latent Program Networks."""
