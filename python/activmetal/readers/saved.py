"""A table that `History.save` wrote."""

from activmetal.errors import InputError
from activmetal.history import History, saved
from activmetal.readers.cells import numbers
from activmetal.readers.table import Options, Table


def is_saved(table: Table) -> bool:
    return any(map(saved.is_saved, table.headings[:1]))


def read(table: Table, options: Options) -> History:
    if options.transposed or options.score or options.where or options.ignore:
        raise InputError("a saved history needs no reading options; drop rows with --without")
    return History.from_saved(
        table.headings,
        lambda column: table.cells.iloc[:, column].fillna("").astype(str).tolist(),
        lambda columns: numbers(
            table.cells.iloc[:, columns],
            table.decimal,
            lambda row, column: f"{table.headings[columns[column]]!r} in row {row + 1}",
        ),
    )
