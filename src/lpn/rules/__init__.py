"""The `rules` model: an LPN whose latent is a decision list over the cells of a grid.

A sense is a feature extractor. It gives each cell clues, which are candidate colours, and
conditions, which are predicates. A test is a condition or its negation, and a rule is a clue with
a few tests. Every cost is a negative log-probability, in nats. Start reading at `deliberation`.
"""
