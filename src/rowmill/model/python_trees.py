"""Parse Python, in one thread at a time: before 3.11.8, two at once can raise a SystemError."""

import ast
import threading

_parsing = threading.RLock()


def parsed(source: str) -> ast.Module:
    with _parsing:
        return ast.parse(source)
