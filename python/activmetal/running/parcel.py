"""An objective packed for other processes, with its arrays stored once for all of them."""

import io
import mmap
import pickle
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import IO, Any

import cloudpickle

from activmetal.errors import InputError
from activmetal.running.run import Objective, describe

ALIGNMENT = 64


@dataclass(frozen=True)
class Parcel:
    """Where the parts of a packed objective lie in a file."""

    descriptor: int
    spans: list[slice]
    """The pickle, then each array's data."""
    modules: list[str]
    """What unpacking will import."""

    def unpack(self) -> Any:
        # Copy on write: workers share the pages, yet each may change its own arrays.
        view = memoryview(mmap.mmap(self.descriptor, 0, access=mmap.ACCESS_COPY))
        pickled, *arrays = (view[span] for span in self.spans)
        return pickle.loads(pickled, buffers=arrays)


def pack(objective: Objective, file: IO[bytes]) -> Parcel:
    pickled, spans = io.BytesIO(), []
    arrays: list[pickle.PickleBuffer] = []
    pickler = _Pickler(pickled, protocol=5, buffer_callback=arrays.append)
    pickler.modules, pickler.cleanup = {}, ExitStack()
    try:
        with pickler.cleanup:
            pickler.dump(objective)
    except Exception as error:
        raise unsendable(error) from error
    for part in (pickled.getbuffer(), *(array.raw() for array in arrays)):
        file.write(bytes(-file.tell() % ALIGNMENT))
        spans.append(slice(file.tell(), file.tell() + len(part)))
        file.write(part)
    file.flush()
    return Parcel(file.fileno(), spans, list(pickler.modules))


def unsendable(error: BaseException) -> InputError:
    return InputError(
        f"the objective cannot be sent to another process ({describe(error)}); "
        "create that object inside it, or leave out n_jobs, timeout and executor"
    )


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    modules: dict[str, None]
    cleanup: ExitStack

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, ModuleType):
            self._note(value.__name__)
        elif isinstance(value, type | FunctionType):
            self._note(value.__module__)
        return super().reducer_override(value)

    def _note(self, name: str) -> None:
        if name in self.modules or name not in sys.modules or name == "__main__":
            return
        self.modules[name] = None
        module = sys.modules[name]
        if _only_here(module) and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self.cleanup.callback(cloudpickle.unregister_pickle_by_value, module)


def _only_here(module: ModuleType) -> bool:
    """Whether it was loaded from a path, as a plug-in is, so that no import would find it."""
    package = module.__name__.partition(".")[0]
    is_source = str(getattr(module, "__file__", "")).endswith(".py")
    return is_source and not any(finder.find_spec(package, None) for finder in sys.meta_path)
