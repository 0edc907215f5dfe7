"""A model with a vector for each cell, which copies most colours from its input."""
