"""A user's strategy, by the name that a command line gives it."""

import inspect
import pkgutil
import sys
from pathlib import Path

from activmetal.errors import InputError
from activmetal.strategies import Strategy, resolve


def load_strategy(name: str) -> Strategy:
    """The strategy that a name stands for. Importing a module runs its code.

    Args:
        name: A built-in name, `module:Class` or `folder/module.py:Class`. The module is looked
            for in the working directory first. A class is called without arguments, so to give it
            options, name an object instead.

    Raises:
        InputError: If there is no such module or attribute, or it is no strategy.
    """
    module, colon, attribute = name.rpartition(":")
    if not colon:
        return resolve(name)
    file = Path(module).expanduser()
    folder, module = (file.parent, file.stem) if file.suffix == ".py" else (Path(), module)
    # It stays on the path, since parallel jobs import the module again.
    if str(folder.resolve()) not in sys.path:
        sys.path.insert(0, str(folder.resolve()))
    try:
        found = pkgutil.resolve_name(f"{module}:{attribute}")
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(f"cannot load the strategy {name!r}: {error}") from error
    if not isinstance(found, type):
        return resolve(found)
    try:
        inspect.signature(found).bind()
    except TypeError as error:
        raise InputError(
            f"cannot make the strategy {name!r}: {error}; make one in the module, and name that"
        ) from None
    return resolve(found())
