"""Rounding latents to an exact program.

A latent says what an output is made of, and points softly at where each piece is. Rounding puts
exact cuts in place of the pointers, chosen by their plainness, the examples and the unfilled rows.
"""
