"""Small Kettle files for the steps that sort, group and join."""

from kettle_files import fields, grid, ktr, rows_of, step, through

from rowmill.importers.kettle.draft import TRANSLATORS, Translator
from rowmill.importers.kettle.fields import UNKNOWN


def _forget(draft):
    draft.add("pass_through", {}, UNKNOWN)


TRANSLATORS["Forget"] = Translator(_forget, row_by_row=True)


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
    return tabled(through(*steps, **options))


def tabled(rows):
    return [*map(tuple, rows[:1]), *(tuple(row.values()) for row in rows)]


def side(name, columns, *lines, known=True):
    """The steps of one input, of which the last has this name."""
    if known:
        return [grid(columns, *lines, name=name)]
    return [grid(columns, *lines, name=f"{name} grid"), forgetting(name)]


def meeting(last, *sides, **options):
    """The table of a step that several chains of steps lead to."""
    chains = [[each["name"] for each in (*steps, last)] for steps in sides]
    hops = [hop for chain in chains for hop in zip(chain, chain[1:], strict=False)]
    steps = [each for steps in sides for each in steps]
    return tabled(rows_of(ktr(*steps, last, hops=hops, **options), last["name"]))
