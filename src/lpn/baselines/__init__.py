"""The paper's baselines (appendix H): in-context learning, and test-time training on top of it."""
