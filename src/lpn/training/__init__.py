"""Training (the paper's algorithm 2), with any strategy as the inner loop."""
