"""A setting of parameters, which can stand wherever an algorithm's name can.

Workers load this within a run's time limit, so it imports neither NumPy nor pandas.
"""

from __future__ import annotations

import json
import math
import operator
from collections.abc import Hashable, Iterable, Mapping
from itertools import compress, repeat
from typing import Any, NoReturn

from activmetal.errors import InputError

_SCALARS = frozenset({str, int, float, bool, type(None)})


class Configuration(dict[str, Any]):
    """A hashable, read-only mapping of the active parameters, as in `SVC(**configuration)`.

    Types count: two configurations that hold `3` and `3.0`, or `1` and `True`, differ. A
    parameter whose value is NaN is inactive, and left out; `None` is a value.
    """

    __slots__ = ("_hash",)
    _hash: int

    def __init__(self, values: Mapping[str, Any] | Iterable[tuple[str, Any]] = ()) -> None:
        super().__init__(values)
        if not _SCALARS.issuperset(map(type, self.values())):
            dict.update(self, {name: _plain(value) for name, value in self.items()})
        for name in [name for name, v in self.items() if type(v) is float and v != v]:
            dict.__delitem__(self, name)
        if wrong := [name for name in self if not isinstance(name, str)]:
            raise InputError(f"a parameter's name must be text, not {wrong[0]!r}")

    @classmethod
    def from_columns(cls, columns: Mapping[str, list[Any]]) -> list[Configuration]:
        """One for each row, and quickly: each column is checked once, rather than each row."""
        if not all(_SCALARS.issuperset(map(type, column)) for column in columns.values()):
            return [
                cls(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
            ]
        pairs = [zip(repeat(name), column) for name, column in columns.items()]
        active = [map(operator.eq, column, column) for column in columns.values()]  # Not NaN.
        made = []
        for row in map(compress, zip(*pairs, strict=True), zip(*active, strict=True)):
            made.append(configuration := dict.__new__(cls))
            dict.update(configuration, row)
            configuration._hash = hash(frozenset(configuration.items()))
        return made

    def __hash__(self) -> int:  # type: ignore[override]
        try:
            return self._hash
        except AttributeError:
            plain = _SCALARS.issuperset(map(type, self.values()))
            self._hash = hash(frozenset(self.items()) if plain else self._key())
            return self._hash

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Configuration):
            return self is other or (hash(self) == hash(other) and self._key() == other._key())
        return dict.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __str__(self) -> str:
        return ", ".join(
            f"{name}={value:.6g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in self.items()
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Configuration, (dict(self),)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a configuration is read-only; change a copy, dict(configuration)")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def _key(self) -> Hashable:
        return frozenset([(name, identity(value)) for name, value in self.items()])

    def to_json(self) -> str:
        """Plain JSON, for a program to read. Tuples are lists, and objects are their repr."""
        return json.dumps(self, default=repr)

    def stored(self) -> dict[str, Any]:
        """As JSON can hold it. Tuples and dictionaries are tagged, and objects are their repr."""
        return {name: _stored(value) for name, value in self.items()}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Configuration:
        """The reverse of `stored`."""
        return cls({name: _restored(value) for name, value in stored.items()})


def as_label(algorithm: Any) -> Any:
    """A mapping as a configuration, and a name as it is."""
    plain = isinstance(algorithm, Mapping) and not isinstance(algorithm, Configuration)
    return Configuration(algorithm) if plain else algorithm


def is_number(value: Any) -> bool:
    """Whether a value has a place on a scale. Truth values and infinities are choices."""
    return type(value) is int or (type(value) is float and value - value == 0)


def identity(value: Any) -> tuple[Any, Any]:
    """What tells a parameter's values apart."""
    kind = type(value)
    return (kind, value) if kind in _SCALARS else (object, repr(value))


def likeness(value: Any) -> Hashable:
    """The same for values that a file or a shell may have changed: 3 is 3.0, None is "None"."""
    if is_number(value):
        return float(value)
    if isinstance(value, list | tuple):
        return str(list(value))
    return value if isinstance(value, str) else repr(value)


def _plain(value: Any) -> Any:
    """NumPy's scalars as Python's, and pandas' NA as NaN."""
    if type(value).__name__ == "NAType":
        return math.nan
    return value.item() if getattr(value, "shape", None) == () else value


def _stored(value: Any) -> Any:
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, tuple):
        return {"tuple": [_stored(item) for item in value]}
    if isinstance(value, Mapping):
        return {"dict": [[_stored(key), _stored(item)] for key, item in value.items()]}
    if isinstance(value, list):
        return [_stored(item) for item in value]
    return value if type(value) in _SCALARS else repr(value)


def _restored(value: Any) -> Any:
    if isinstance(value, list):
        return [_restored(item) for item in value]
    if isinstance(value, dict):
        return (
            tuple(_restored(value["tuple"])) if "tuple" in value else dict(_restored(value["dict"]))
        )
    return value
