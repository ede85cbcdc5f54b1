"""Functions for the components of Talend's that check, convert and split the fields of rows."""

import re

from rowmill.dialects.macros import macro
from rowmill.model.functions import pure


@macro
def talend_true_or_false(text: str) -> str:
    """In any case. Other text fails."""
    return f"CASE lower({text}) WHEN 'true' THEN true WHEN 'false' THEN false ELSE _no({text}) END"


@macro
def talend_character(text: str) -> str:
    """Text that is not one character fails."""
    return f"CASE WHEN java_length({text}) = 1 THEN {text} ELSE _no({text})::text END"


@pure("boolean")
def _no(text: str) -> bool:
    """Unlike error(), this may stand within try()."""
    raise ValueError(f'For input argument: "{text}"')


@macro
def talend_precision_fault(digits: str, length: str, places: str) -> str:
    """What tSchemaComplianceCheck has against a decimal, or null."""
    size = f"ltrim(regexp_replace({digits}, '^-', ''), '0')"
    return f"""CASE
        WHEN length(rtrim(regexp_extract({size}, '\\.(.*)', 1), '0')) > {places}
        THEN 'precision Non-matches'
        WHEN length(split_part({size}, '.', 1)) + {places} > {length}
        THEN 'invalid Length setting is unsuitable for Precision'
    END"""


@macro
def talend_fault_code(message: str) -> str:
    """For one column, the sum of the codes of its faults."""
    faults = f"string_split(split_part({message}, ':', 2), '|')"
    code = """CASE
        WHEN __rm_item = 'empty or null' THEN 4
        WHEN regexp_matches(__rm_item, '^(exceed|precision|invalid)') THEN 8 ELSE 2
    END"""
    total = f"list_sum(list_transform({faults}, lambda __rm_item: {code}))"
    return f"if(contains({message}, ';'), '16', {total}::text)"


@macro
def talend_csv_items(text: str, separator: str, quote: str) -> str:
    """The fields of one record, in which a quote is doubled. Any other text fails."""
    is_odd = f"contains({text}, {quote}) OR regexp_matches({text}, '[\\r\\n]')"
    return f"if({is_odd}, _csv_items({text}, {separator}, {quote}), split({text}, {separator}))"


@pure("text[]")
def _csv_items(text: str, separator: str, quote: str) -> list[str]:
    s, q = re.escape(separator), re.escape(quote) or "(?!)"
    item = rf"(?s)(?:{q}((?:{q}{q}|(?!{q}).)*){q}|((?!{q})[^{s}\r\n]*))({s}|\r?\n?\Z)"
    items, at = [], 0
    while found := re.compile(item).match(text, at):
        items.append(found[2] if found[1] is None else found[1].replace(quote * 2, quote))
        if found[3] != separator:
            return items
        at = found.end()
    raise ValueError(f"{text!r} is not one record of CSV")


@macro
def talend_in_ranges(number: str, ranges: str) -> str:
    """Of `1,5..10`. Talend passes over a part that has any other form."""
    ends = [f"try_cast(split_part(__rm_item, '..', {n}) AS HUGEINT)" for n in (1, -1)]
    is_range = r"regexp_full_match(__rm_item, '\d+(\.\.\d+)?')"
    holds = f"{is_range} AND {number} BETWEEN {ends[0]} AND {ends[1]}"
    return f"list_bool_or(list_transform(split({ranges}, ','), lambda __rm_item: {holds}))"
