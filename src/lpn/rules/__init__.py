"""The `rules` model: an LPN whose latent is a readable list of rules."""
