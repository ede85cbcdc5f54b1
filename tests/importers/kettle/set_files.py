"""Small Kettle files for the steps that sort, group and join."""

from itertools import pairwise
from unittest.mock import patch

from kettle_files import fields, grid, ktr, rows_of, step

from rowmill.importers.kettle.draft import Translator
from rowmill.importers.kettle.fields import UNKNOWN
from rowmill.importers.kettle.steps import translators

_FORGET = Translator(lambda draft: draft.add("pass_through", {}, UNKNOWN), row_by_row=True)


def through(*steps, **options):
    """The rows at the end of these steps, among which may be `forgetting`."""
    with patch.dict(translators(), Forget=_FORGET):
        return rows_of(ktr(*steps, **options), steps[-1]["name"])


def forgetting(name="forget"):
    """After this step nothing is known of the fields, as after a query."""
    return step("Forget", name)


def sorting(*names, name="sort", **manner):
    manner = {"ascending": True, "case_sensitive": True} | manner
    return step("SortRows", name, fields=fields(*({"name": each, **manner} for each in names)))


def named(*names):
    return fields(*({"name": name} for name in names))


def table(*steps, **options):
    """The names of the fields, and then each row, as tuples."""
    rows = through(*steps, **options)
    return [*map(tuple, rows[:1]), *(tuple(row.values()) for row in rows)]


def side(name, columns, *lines, known=True):
    """The steps of one input, of which the last has this name."""
    if known:
        return [grid(columns, *lines, name=name)]
    return [grid(columns, *lines, name=f"{name} grid"), forgetting(name)]


def meeting(last, *sides, **options):
    """The table of a step that several chains of steps lead to."""
    chains = [[each["name"] for each in (*steps, last)] for steps in sides]
    hops = [hop for chain in chains for hop in pairwise(chain)]
    steps = [each for steps in sides for each in steps]
    return table(*steps, last, hops=hops, **options)
