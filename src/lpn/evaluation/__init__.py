"""Measuring strategies and models: `evaluate`, and the comparisons, tuning and suite on it."""
