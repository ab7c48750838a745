"""Files that set up a search: its space, and the candidates' costs."""

import json
import re
import tomllib
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from activmetal.errors import InputError
from activmetal.history import Space
from activmetal.readers.cells import CellError, is_missing, is_number, number
from activmetal.readers.data import read_table
from activmetal.readers.files import reading


class _Loader(yaml.SafeLoader):
    """PyYAML follows YAML 1.1, in which 1e-3 is text."""


_Loader.add_implicit_resolver(  # type: ignore[no-untyped-call]
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)
_PARSERS = {".json": json.loads, ".toml": tomllib.loads}


def read_space(path: str | PathLike[str]) -> Space:
    """Read a JSON, YAML or TOML file that holds what `Space` takes, with ranges as dictionaries."""
    file = Path(path).expanduser()
    parse = _PARSERS.get(file.suffix.lower(), lambda text: yaml.load(text, _Loader))
    with reading(file):
        try:
            spec = parse(file.read_text("utf-8-sig"))
        except (ValueError, yaml.YAMLError) as error:
            raise InputError(" ".join(str(error).split())) from None
        return Space(spec)


def read_costs(path: str | PathLike[str], decimal: str | None = None) -> dict[str, float]:
    """Read a table of two columns, with or without a header: an algorithm's name, and its cost."""
    table = read_table(path, header=False, decimal=decimal, as_text=True)
    rows: list[list[Any]] = [
        row for row in table.to_numpy(object).tolist() if not is_missing(row[-1])
    ]
    while rows and not is_number(rows[0][-1]):  # A header, and perhaps a title.
        del rows[0]
    with reading(path):
        if table.shape[1] != 2 or not rows:
            raise InputError("give two columns: an algorithm's name, and its cost")
        costs: dict[str, float] = {}
        for name, cell in rows:
            if str(name) in costs:
                raise InputError(f"it names {name!r} twice; remove one row")
            try:
                costs[str(name)] = number(cell, table.attrs["decimal"])
            except CellError as error:
                raise InputError(f"cannot read the cost of {name!r}; {error}") from None
    return costs
