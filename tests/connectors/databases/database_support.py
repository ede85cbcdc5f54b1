from support import rows

import rowmill as rm
from rowmill.api import Launch


def table(url, name="t"):
    """A table's rows as tuples, by their first column."""
    found = rows(rm.ReadDatabase(url, f"select * from {name} order by 1"))
    return [tuple(row.values()) for row in found]


def load(stream, **options):
    """Run a step that writes, and give the rows that it passes on and its rejects."""
    outputs = [stream >> rm.WriteMemory("kept"), stream.rejects >> rm.WriteMemory("bad")]
    tables = Launch(outputs, **options).run().tables
    return tables["kept"].to_pylist(), tables["bad"].to_pylist()
