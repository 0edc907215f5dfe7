"""Text tasks: random ones to train on, and readers of public benchmarks."""
