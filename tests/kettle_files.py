"""Small Kettle files, written from Python."""

from itertools import pairwise
from xml.sax.saxutils import escape

from support import write

from rowmill.api import Launch
from rowmill.importers.kettle.library import Library


def xml(tag, value):
    """A dict is nested tags, a list repeats its tag, and True is Y."""
    if isinstance(value, list):
        return "".join(xml(tag, each) for each in value)
    if isinstance(value, dict):
        return f"<{tag}>{''.join(xml(*each) for each in value.items())}</{tag}>\n"
    text = {True: "Y", False: "N"}[value] if isinstance(value, bool) else value
    return f"<{tag}>{escape('' if text is None else str(text))}</{tag}>"


def step(kind, name=None, /, **settings):
    return {"name": name or kind, "type": kind, **settings}


def fields(*each):
    return {"field": list(each)}


def grid(columns, *lines, name="grid"):
    """`columns` has a type or all the settings for each name. Each line has a text for each."""
    described = [
        {"name": name, **(kind if isinstance(kind, dict) else {"type": kind})}
        for name, kind in columns.items()
    ]
    data = {"line": [{"item": list(line)} for line in lines]}
    return step("DataGrid", name, fields=fields(*described), data=data)


def ktr(*steps, hops=None, errors=(), params=None, path="flow.ktr", **more):
    """By default the steps form a chain. A hop is `(from, to)`, or with False, a disabled one.

    Each of `errors` is `(from, to)`. `more` adds tags, such as `connection`.
    """
    hops = pairwise(each["name"] for each in steps) if hops is None else hops
    order = [{"from": a, "to": b, "enabled": all(on)} for a, b, *on in [*hops, *errors]]
    names = {"nr_valuename": "errors", "descriptions_valuename": "why"}
    names |= {"fields_valuename": "where", "codes_valuename": "code"}
    handling = [
        {"source_step": a, "target_step": b, "is_enabled": True, **names} for a, b in errors
    ]
    declared = [{"name": name, "default_value": value} for name, value in (params or {}).items()]
    content = {
        "info": {"name": str(path).rpartition("/")[2][:-4], "parameters": {"parameter": declared}},
        "order": {"hop": order},
        "step": list(steps),
        "step_error_handling": {"error": handling},
    }
    return write(path, xml("transformation", content | more))


def rows_of(path, name=None, **params):
    """The rows of a step, by default the last, as dicts. Nothing is written."""
    return Launch(path, params).rows([name])[0].table.to_pylist()


def through(*steps, **options):
    """The rows at the end of these steps."""
    return rows_of(ktr(*steps, **options), steps[-1]["name"])


def translated(path):
    return Library().translate(path).result


def gaps(*steps, **options):
    return [each.reason for each in translated(ktr(*steps, **options)).all_gaps()]
