"""Latent Program Networks: encode a few examples, search for a better program, and run it.

Only the names in `__all__` are public. They are imported on first use,
so that `import lpn` is instant and starts no XLA backend.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
