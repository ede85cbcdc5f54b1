"""A query of the user's own."""

import re
from dataclasses import KW_ONLY
from typing import Annotated

import duckdb
from pydantic import Field

from rowmill.model import binding, expression, schema, session, sql, syntax
from rowmill.model.errors import CheckError, unknown
from rowmill.model.expression import Bindings
from rowmill.model.options import Expression, Means
from rowmill.model.query import Query
from rowmill.model.step import Input, Ports, Transform, step
from rowmill.model.syntax import Tree


@step
class Sql(Transform):
    """Run one DuckDB SELECT over whole streams. The main input is the table `rows`.

    Parameters and Python functions work as in any expression. All else is as in DuckDB: order
    holds only as far as the query keeps or states it, casts round, and a failure fails the run.

    >>> prices = Rows(item=["nuts"], price=[4])
    >>> query = "select item, count * price as total from rows join prices using (item)"
    >>> show(Rows(item=["nuts"], count=[3]) >> Sql(query, tables={"prices": prices}))
    item  total
    nuts  12
    """

    sql: Annotated[Expression, Means("sql")]
    """The query."""
    _: KW_ONLY
    tables: dict[str, Input] = Field(default_factory=dict)
    """Other streams, by the names that the query calls them."""

    def query(self, rows: Query) -> Ports:
        context = rows.context
        if schema.find("rows", self.tables):
            raise CheckError("`rows` is the name of the main input")
        inputs = {"rows": rows} | {name: context.input(each) for name, each in self.tables.items()}
        known = {name: kind for each in inputs.values() for name, kind in each.columns.items()}
        tree = syntax.rewrite(
            _named(syntax.parse_query(self.sql), context.bindings),
            lambda node: expression.bind_names(node, context.bindings, known, columns=False),
        )
        text = syntax.render_query(tree)
        empties = [f"{sql.name(n)} AS {session.empty(each.columns)}" for n, each in inputs.items()]
        try:
            bound = session.bind(f"WITH {', '.join(empties)} FROM ({text})")
        except duckdb.Error as error:
            if table := re.search(r"Table with name (.+?) does not exist", str(error)):
                raise CheckError(unknown("table", table[1], inputs)) from None
            raise binding.explain(error, known, None) from None
        views = [
            f"{sql.name(name)} AS (SELECT {sql.names(each.columns) or 'NULL'} FROM input_{number})"
            for number, (name, each) in enumerate(inputs.items(), 1)
        ]
        columns = {name: expression.narrowed(sql.name(name), kind)[0] for name, kind in bound}
        query = f"WITH {', '.join(views)}\nSELECT {sql.aliased(columns)} FROM ({text})"
        return context.gather(list(inputs.values()), query)


def _named(query: Tree, bindings: Bindings) -> Tree:
    """DuckDB names a column after its SQL, which will hold parameters' values and inner names."""
    for item in query.get("select_list", []):
        nodes = list(syntax.walk(item))
        is_rewritten = any(
            node["class"] == "PARAMETER" or syntax.function_name(node) in bindings.functions
            for node in nodes
        )
        if is_rewritten and all(node["class"] != "STAR" for node in nodes):
            item["alias"] = item["alias"] or syntax.render(item)
    return query
