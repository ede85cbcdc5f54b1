"""Tell from a row function's source which columns it can see, so that only those are made."""

import ast
import inspect
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType

from rowmill.model import python_trees

_SEE_ALL = {"locals", "vars", "eval", "exec", "breakpoint", "set_trace", "f_locals"}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)

Definition = ast.FunctionDef | ast.Lambda
Parents = dict[ast.AST, ast.AST]


def keys_named(function: object, *, may_give_back: bool) -> set[str] | None:
    """All the keys by which it uses its first argument, or None if it may use others.

    `may_give_back` allows it to return or yield that dict, or a copy with more keys.
    """
    if not isinstance(function, FunctionType) or not function.__code__.co_argcount:
        return None
    if (definition := _definition(function.__code__, function.__globals__)) is None:
        return None
    row = [*definition.args.posonlyargs, *definition.args.args][0].arg
    parents = {child: n for n in ast.walk(definition) for child in ast.iter_child_nodes(n)}
    keys = set()
    for node in parents:
        if _SEE_ALL & {getattr(node, "id", None), getattr(node, "attr", None)}:
            return None
        if isinstance(node, ast.Name) and node.id == row:
            if (key := _key(node, parents)) is not None:
                keys.add(key)
            elif not (may_give_back and _is_given_back(node, parents, definition)):
                return None
    return keys


def _key(row: ast.Name, parents: Parents) -> str | None:
    match parent := parents[row], parents.get(parent):
        case ast.Subscript(slice=ast.Constant(str(key))), _:
            return key
        case ast.Attribute(attr="get"), ast.Call(func=called, args=[ast.Constant(str(key)), *_]):
            return key if called is parent else None
    return None


def _is_given_back(row: ast.AST, parents: Parents, definition: Definition) -> bool:
    match parent := parents[row]:
        case ast.Dict(keys=[None, *_], values=[first, *_]) | ast.BinOp(
            first, ast.BitOr(), ast.Dict()
        ):
            return first is row and _is_given_back(parent, parents, definition)
        case ast.IfExp(test=test):
            return test is not row and _is_given_back(parent, parents, definition)
        case ast.Return() | ast.Yield():
            while not isinstance(parent, _SCOPES):
                parent = parents[parent]
    return parent is definition


def _definition(code: CodeType, namespace: dict[str, object]) -> Definition | None:
    """None unless the file still compiles to this very code."""
    codes, definitions = _compiled("".join(linecache.getlines(code.co_filename, namespace)))
    found = [each for each in definitions if _first_line(each) == code.co_firstlineno]
    is_plain = not code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    return found[0] if len(found) == 1 and is_plain and code in codes else None


def _first_line(definition: Definition) -> int:
    return min(each.lineno for each in (definition, *getattr(definition, "decorator_list", ())))


@lru_cache(maxsize=8)
def _compiled(source: str) -> tuple[list[CodeType], list[Definition]]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They were given when it was loaded.
            tree = python_trees.parsed(source)
            module = compile(tree, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return [], []
    return list(_within(module)), [each for each in ast.walk(tree) if isinstance(each, Definition)]


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)
