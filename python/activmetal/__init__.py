"""Find the best algorithm for a new dataset in few runs, from past scores."""

from importlib.util import find_spec as _find_spec

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so the command starts fast.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)

# `help` and `import *` load every listed name. Asked for by name, these say what to install.
if _find_spec("sklearn") is None:
    __all__ = sorted(set(__all__) - {"ActiveClassifier", "ActiveRegressor", "ActiveSearchCV"})


def __dir__() -> list[str]:
    return list(__all__)
