"""What comes of one step after a grid."""

from kettle_files import grid, ktr, rows_of
from support import write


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
