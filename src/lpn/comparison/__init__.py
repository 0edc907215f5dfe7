"""Comparing strategies on the same tasks and starts."""
