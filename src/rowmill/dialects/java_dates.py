"""Dates by the masks of Java's SimpleDateFormat."""

import re

from rowmill.model import schema, sql
from rowmill.model.built_ins import Argument, built_in

_CODES = dict(yy="%y", y="%Y", MMMM="%B", MMM="%b", M="%m", d="%d", H="%H", h="%I", m="%M")
_CODES |= dict(s="%S", S="%g", SSSSSSSSS="%f000", a="%p", EEEE="%A", E="%a", Z="%z")


def _codes(mask: Argument) -> str:
    def code(found: re.Match[str]) -> str:
        return _CODES.get(found[0]) or _CODES.get(found[0][0]) or found[0].strip("'")

    return sql.literal(re.sub(r"'[^']*'|([A-Za-z])\1*", code, str(mask.constant)))


@built_in
def java_date(text: Argument, mask: Argument, **options: Argument) -> str:
    return f"strptime(nullif(trim({text}), ''), {_codes(mask)})::timestamp"


@built_in
def java_timestamp(text: Argument, mask: Argument, **options: Argument) -> str:
    return f"coalesce(try_cast({text} AS timestamp), {java_date(text, mask)})"


@built_in
def java_number(text: Argument, mask: Argument | None = None, **options: Argument) -> str:
    given = {name: str(option.constant) for name, option in options.items()}
    plain = f"replace(nullif(trim({text}), ''), {sql.literal(given.get('group', ','))}, '')"
    number = f"replace({plain}, {sql.literal(given.get('decimal', '.'))}, '.')::double"
    kind = schema.parse_type(given.get("type", "float"))
    return f"{'trunc' if kind == schema.INTEGER else ''}({number})::{kind}"


@built_in
def java_format(value: Argument, mask: Argument, **options: Argument) -> str:
    if not schema.is_number(value.type):
        return f"strftime({value}, {_codes(mask)})"
    places = re.search(r"\.(0+)(?![0#])", str(mask.constant))
    return f"printf('%.{len(places[1])}f', ({value})::double)" if places else f"({value})::text"
