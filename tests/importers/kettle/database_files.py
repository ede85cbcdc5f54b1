"""Transformations whose steps use the connection `db` of a project."""

from kettle_files import ktr, step
from support import write

import rowmill as rm
from rowmill.api import Launch
from rowmill.engine.collecting import collecting
from rowmill.engine.execution import execute


def project(url):
    write("rowmill.yaml", f'rowmill: 1\nconnections: {{db: {{url: "{url}"}}}}\n')


def db(kind, name=None, /, **settings):
    return step(kind, name, connection="db", **settings)


def key(field, column=None, condition="=", second=None):
    return {"name": field, "field": column or field, "condition": condition, "name2": second}


def value(column, field=None, **more):
    return {"name": column, "rename": field or column, **more}


def run(url, *steps, given=None, **options):
    """Check and run them, and give the rows that reach the last, as tuples."""
    project(url)
    flow = rm.load(ktr(*steps, **options))
    rm.check(flow, given)
    return _kept(flow, steps[-1]["name"], given or {})


def _kept(flow, name, given):
    with Launch(flow, given)._resolved() as (resolved, context):
        wanted = [resolved.find(name)]
        steps, _, (collected,) = collecting(resolved.steps, wanted, None)
        execute([*resolved.steps, steps[-1]], context)
    return [tuple(row.values()) for row in collected.table.to_pylist()]
