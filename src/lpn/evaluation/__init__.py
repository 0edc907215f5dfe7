"""Measuring: scores, comparisons, benchmarks and their plots."""
