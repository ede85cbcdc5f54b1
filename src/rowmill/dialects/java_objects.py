"""What Java does with a null."""

from rowmill.model.built_ins import Argument, built_in


@built_in
def java_not_null(value: Argument) -> str:
    return f"coalesce({value}, error('NullPointerException'))"
