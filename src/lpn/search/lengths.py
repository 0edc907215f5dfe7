"""Options that are distances in the latent, and whose defaults suit a latent of about 1."""

import numpy as np


class DefaultLength(float):
    """Such a field's default, which an equal number that the user gave is not."""


class UnsetLength(np.ndarray):
    """What a strategy stores for a DefaultLength, so that `lpn.maximize` can rescale it."""
