"""An objective serialized for other processes, with its arrays stored once for all of them."""

import io
import mmap
import os
import pickle
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from activmetal.errors import InputError
from activmetal.runners.run import Objective, describe

ALIGNMENT = 64


@dataclass(frozen=True)
class Serialized:
    """Where the parts of a serialized objective lie in a file."""

    descriptor: int
    spans: list[slice]
    """The pickle, then each array's data."""
    libraries: list[str]
    """What loading will import, and is safe to import before a fork."""

    def load(self) -> Any:
        """Copy on write: workers share the pages, yet each may change its own arrays."""
        view = memoryview(mmap.mmap(self.descriptor, 0, access=mmap.ACCESS_COPY))
        pickled, *arrays = (view[span] for span in self.spans)
        return pickle.loads(pickled, buffers=arrays)


def serialize(objective: Objective) -> Serialized:
    """Write the objective to a nameless file, whose descriptor the caller closes."""
    pickled, spans = io.BytesIO(), []
    arrays: list[pickle.PickleBuffer] = []
    pickler = _Pickler(pickled, protocol=5, buffer_callback=arrays.append)
    pickler.modules, pickler.cleanup = set(), ExitStack()
    try:
        with pickler.cleanup:
            pickler.dump(objective)
    except Exception as error:
        raise unsendable(error) from error
    with tempfile.TemporaryFile() as file:
        for part in (pickled.getbuffer(), *(array.raw() for array in arrays)):
            file.write(bytes(-file.tell() % ALIGNMENT))
            spans.append(slice(file.tell(), file.tell() + len(part)))
            file.write(part)
        return Serialized(os.dup(file.fileno()), spans, _libraries(pickler.modules))


def unsendable(error: BaseException) -> InputError:
    """The error for an objective that cannot be pickled."""
    return InputError(
        f"the objective cannot be sent to another process ({describe(error)}); "
        "create that object inside it, or leave out n_jobs, timeout and executor"
    )


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the modules that the objective refers to."""

    modules: set[ModuleType]
    cleanup: ExitStack

    def reducer_override(self, value: object) -> Any:
        module = _home(value)
        if module is not None and module not in self.modules:
            self.modules.add(module)
            by_value = cloudpickle.list_registry_pickle_by_value()
            if _only_here(module) and module.__name__ not in by_value:
                cloudpickle.register_pickle_by_value(module)
                self.cleanup.callback(cloudpickle.unregister_pickle_by_value, module)
        return super().reducer_override(value)


def _home(value: object) -> ModuleType | None:
    """The module that a value is or, for a class or function, comes from; but not the script."""
    name = None
    if isinstance(value, ModuleType):
        name = value.__name__
    elif isinstance(value, type | FunctionType):
        name = value.__module__
    return None if name in (None, "__main__") else sys.modules.get(str(name))


def _libraries(modules: set[ModuleType]) -> list[str]:
    """The installed ones among these modules, and among those that the user's own ones use.

    A user's module may start threads or a GPU as it loads, and neither survives a fork.
    """
    own = (module for module in modules if not _installed(module))
    used = {_home(value) for module in own for value in list(vars(module).values())}
    return sorted(module.__name__ for module in modules | used if module and _installed(module))


def _installed(module: ModuleType) -> bool:
    folders = Path(getattr(module, "__file__", None) or "").parts
    return not {"site-packages", "dist-packages"}.isdisjoint(folders)


def _only_here(module: ModuleType) -> bool:
    """Whether it was loaded from a path, as a plug-in is, so that no import would find it."""
    package = module.__name__.partition(".")[0]
    is_source = str(getattr(module, "__file__", "")).endswith(".py")
    return is_source and not any(finder.find_spec(package, None) for finder in sys.meta_path)
