"""The `text` domain."""

import lpn


class Text(lpn.Domain, frozen=True):
    """An input is a string or a list of strings, and an output is a string."""
