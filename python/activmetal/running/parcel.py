"""An objective packed for other processes, with its arrays stored once for all of them."""

import io
import mmap
import pickle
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
    pickler.modules = {}
    try:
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

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, ModuleType):
            self.modules[value.__name__] = None
        elif isinstance(value, type | FunctionType):
            self.modules[value.__module__] = None
        return super().reducer_override(value)
