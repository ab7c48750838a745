"""Files that set up a search: its space, and the candidates' costs."""

import json
import re
import tomllib
from os import PathLike
from pathlib import Path

import yaml

from activmetal.errors import InputError
from activmetal.history import Space
from activmetal.readers.cells import CellError, is_missing, is_number, number
from activmetal.readers.data import read_table
from activmetal.readers.files import reading


class _Loader(yaml.SafeLoader):
    """PyYAML follows YAML 1.1, in which 1e-3 is text."""


_Loader.add_implicit_resolver(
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
    numeric = [i for i, (_, cells) in enumerate(table.items()) if any(map(is_number, cells))]
    with reading(path):
        if not numeric or table.shape[1] < 2 or (numeric[1:] and table.shape[1] > 2):
            raise InputError("give two columns: an algorithm's name, and its cost")
        rows = [(row[int(numeric[-1] == 0)], row[numeric[-1]]) for row in table.to_numpy(object)]
        rows = [row for row in rows if not is_missing(row[1])]
        if not re.search(r"(?i)\d|^#|^inf", str(rows[0][1])):  # Then it is a header.
            del rows[0]
        costs: dict[str, float] = {}
        for name, cell in rows:
            if str(name) in costs:
                raise InputError(f"it names {name!r} twice; remove one row")
            try:
                costs[str(name)] = number(cell, table.attrs["decimal"])
            except CellError as error:
                raise InputError(f"cannot read the cost of {name!r}; {error}") from None
    return costs
