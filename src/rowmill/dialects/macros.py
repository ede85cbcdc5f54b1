"""Built-in functions that name their arguments several times, and yet compute each once."""

from collections.abc import Callable, Sequence
from functools import wraps

from rowmill.model.built_ins import built_in, once


def each_once(values: Sequence[object], use: Callable[..., str]) -> str:
    if not values:
        return use()
    return once(values[0], lambda first: each_once(values[1:], lambda *rest: use(first, *rest)))


def macro(write: Callable[..., str]) -> Callable[..., str]:
    """As `built_in`, for a function of SQL. That cannot ask for the types of its arguments."""

    @wraps(write)
    def expand(*arguments: object) -> str:
        return each_once(arguments, write)

    return built_in(expand)
