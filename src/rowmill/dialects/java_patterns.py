"""Java's regular expressions."""

import re

from rowmill.model.built_ins import Argument, built_in


def as_re2(pattern: str) -> str | None:
    return None if re.search(r"\(\?[=!<>]|\\[1-9]|[*+?]\+", pattern) else pattern


@built_in
def java_matches(text: Argument, pattern: Argument) -> str:
    return f"regexp_full_match({text}, {pattern})"


@built_in
def java_find(text: Argument, pattern: Argument) -> str:
    return f"regexp_matches({text}, {pattern})"


@built_in
def java_replace(text: Argument, pattern: Argument, replacement: Argument) -> str:
    groups = rf"regexp_replace({replacement}, '\$(\d)', '\\\1', 'g')"
    return f"regexp_replace({text}, {pattern}, {groups}, 'g')"


@built_in
def java_group(text: Argument, pattern: Argument, n: Argument) -> str:
    found = f"regexp_extract({text}, '^(?:' || {pattern} || ')$', {n})"
    return f"CASE WHEN regexp_full_match({text}, {pattern}) THEN {found} END"


@built_in
def java_split(text: Argument, pattern: Argument) -> str:
    return f"regexp_split_to_array({text}, {pattern})"
