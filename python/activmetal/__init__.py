"""Find the best algorithm for a new dataset in few runs, from past scores."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so the command starts fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
