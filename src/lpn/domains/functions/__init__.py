"""Real functions: curves to fit."""
