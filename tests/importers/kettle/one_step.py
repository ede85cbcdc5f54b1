"""One step between a grid and its rows, with the grid's types known or not."""

import pytest
from kettle_files import grid, ktr, rows_of, step
from support import write

from rowmill.importers.kettle.draft import TRANSLATORS, Translator
from rowmill.importers.kettle.fields import UNKNOWN


def _forget(draft):
    draft.fields = UNKNOWN


@pytest.fixture(params=["known types", "as after a query"])
def source(request, monkeypatch):
    """Gives the steps for some rows."""
    monkeypatch.setitem(TRANSLATORS, "Query", Translator(_forget, row_by_row=True))
    after = [step("Query")] * (request.param != "known types")
    return lambda columns, *lines: [grid(columns, *lines), *after]


def table(*steps, hop=False, **options):
    """The names and then the rows of the last step. `hop` runs it as a pipeline of Hop's."""
    path = ktr(*steps, **options)
    if hop:
        text = path.read_text().replace("transformation>", "pipeline>")
        path = write("flow.hpl", text.replace("step>", "transform>"))
    rows = rows_of(path, steps[-1]["name"])
    return [tuple(rows[0]), *(tuple(row.values()) for row in rows)] if rows else []


def last_column(*steps, **options):
    return [row[-1] for row in table(*steps, **options)[1:]]


def texts(*values):
    return grid({"a": "String"}, *([value] for value in values))
