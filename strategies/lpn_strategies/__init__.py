"""The built-in search strategies. Each file uses only lpn's public names, as yours would.

Each is imported on first use, so that a command waits only for those that it runs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
