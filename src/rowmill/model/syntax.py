"""SQL as a tree, parsed and printed by DuckDB itself."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from rowmill.model import session, sql
from rowmill.model.errors import CheckError

Tree = dict[str, Any]

_BRANCHES = (dict, list)
_CUT_SHORT = "\na ) is missing; in YAML, a comma within {} or [] ends a value that has no quotes"


@lru_cache(maxsize=4096)
def _serialized(text: str) -> str:
    return str(session.scalar(f"json_serialize_sql({sql.literal(text)})"))


def parse_query(text: str, shown: str | None = None) -> Tree:
    parsed = json.loads(_serialized(text))
    if parsed["error"]:
        problem = parsed["error_message"].replace("can be serialized to json!", "are allowed")
        hint = _CUT_SHORT if text.count("(") > text.count(")") else ""
        raise CheckError(f"{problem} in: {(shown or text).strip()}{hint}")
    if len(parsed["statements"]) != 1:
        raise CheckError(f"expected one statement in: {(shown or text).strip()}")
    query: Tree = parsed["statements"][0]["node"]
    return query


def parse(text: str) -> Tree:
    """The tree of one scalar expression."""
    query = parse_query(f"SELECT {text}", shown=text)
    items = query.get("select_list", [])
    bare = parse_query("SELECT 1")
    clauses = ("where_clause", "modifiers", "group_expressions", "having", "qualify")
    if (
        len(items) != 1
        or items[0]["alias"]
        or query["from_table"]["type"] != "EMPTY"
        or any(query[clause] != bare[clause] for clause in clauses)
    ):
        raise CheckError(
            f'not a single expression: {text}; a name with spaces needs "double quotes"'
        )
    tree: Tree = items[0]
    return tree


_LOCATION = re.compile(r', "query_location(_length)?": \d+')
_DOTTED_PARAMETER = re.compile(r'("identifier": )"([^"]*[.-][^"]*)"')


def render_query(query: Tree) -> str:
    serialized = json.dumps({"error": False, "statements": [{"node": query}]})
    serialized = _LOCATION.sub("", serialized)  # So that a part is rendered once wherever it is.
    # DuckDB writes no quotes around the name of a parameter.
    return _deserialized(_DOTTED_PARAMETER.sub(r'\1"\\"\2\\""', serialized))


def render(tree: Tree) -> str:
    query = parse_query("SELECT 1") | {"select_list": [tree | {"alias": ""}]}
    return render_query(query).removeprefix("SELECT ")


@lru_cache(maxsize=4096)
def _deserialized(serialized: str) -> str:
    return str(session.scalar(f"json_deserialize_sql({sql.literal(serialized)})"))


def walk(tree: Any) -> Iterator[Tree]:
    """Every expression in a tree, parents first."""
    if isinstance(tree, dict) and "class" in tree:
        yield tree
    if isinstance(tree, _BRANCHES):
        for child in tree.values() if isinstance(tree, dict) else tree:
            if isinstance(child, _BRANCHES):
                yield from walk(child)


def rewrite(
    tree: Any, change: Callable[[Tree], str | Tree | None], *, parents_first: bool = False
) -> Any:
    """Copy a tree, children first. `change` gives an expression's replacement, or None."""
    if isinstance(tree, list):
        return [rewrite(item, change, parents_first=parents_first) for item in tree]
    if not isinstance(tree, dict):
        return tree
    changed = change(tree) if parents_first and "class" in tree else None
    if changed is None:
        tree = tree | {
            key: rewrite(part, change, parents_first=parents_first)
            for key, part in tree.items()
            if isinstance(part, _BRANCHES)
        }
        changed = change(tree) if not parents_first and "class" in tree else None
    if changed is None:
        return tree
    return (parse(changed) if isinstance(changed, str) else changed) | {"alias": tree["alias"]}


def function_name(tree: Tree) -> str | None:
    return str(tree["function_name"]).lower() if tree["class"] == "FUNCTION" else None


def arguments(call: Tree) -> list[Tree]:
    return [argument["expression"] for argument in call["arguments"]]


def column_name(tree: Tree) -> str | None:
    return ".".join(tree["column_names"]) if tree["class"] == "COLUMN_REF" else None


def text_constant(tree: Tree) -> str | None:
    is_text = tree["class"] == "CONSTANT" and tree["literal"]["kind"] == "STRING"
    return str(tree["literal"]["text"]) if is_text else None
