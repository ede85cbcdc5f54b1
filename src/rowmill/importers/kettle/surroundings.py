"""Settings outside a transformation that change its results in Kettle, and are not honoured."""

import os
import re
from collections.abc import Iterator

from rowmill.importers.kettle.source_file import SourceFile

_ANY: tuple[str, ...] = ()
_TEXT_INPUTS = ("TextFileInput", "TextFileInput2", "OldTextFileInput", "CsvInput", "CSVInput")
_SWITCHES = {
    **{
        f"DEFAULT_{kind}_FORMAT": _ANY
        for kind in ("INTEGER", "NUMBER", "BIGNUMBER", "DATE", "TIMESTAMP")
    },
    "LENIENT_STRING_TO_NUMBER_CONVERSION": _ANY,
    "TIMESTAMP_NUMBER_CONVERSION_MODE": _ANY,
    "DO_NOT_NORMALIZE_NULL_STRING_TO_EMPTY": _TEXT_INPUTS,
    "DO_NOT_NORMALIZE_SPACES_ONLY_STRING_TO_EMPTY": _TEXT_INPUTS,
    "XML_EMPTY_TAG_YIELDS_EMPTY_VALUE": _ANY,
    "XML_MISSING_TAG_YIELDS_NULL_VALUE": ("getXMLData",),
    "COMPATIBILITY_TEXT_FILE_OUTPUT_APPEND_NO_HEADER": ("TextFileOutput",),
    "COMPATIBILITY_JSON_INPUT_LEGACY_MODE": ("JsonInput",),
    "DATEDIFF_DST_AWARE": ("ScriptValueMod",),
    "FILTER_TREAT_NULLS_AS_NOT_ZERO": ("FilterRows",),
}
"""Each with the types of step that heed it."""
_OFF = ("", "N", "FALSE", "LEGACY")
_DECIMAL_COMMA = re.compile(
    r"(bg|ca|cs|da|de|el|es|et|fi|fr|hr|hu|id|it|lt|lv|nb|nl|no|pl|pt|ro|ru|sk|sl|sr|sv|tr|uk|vi)"
    r"(?![a-z]|_(CH|MX|US))"
)
_UNMARKED_NUMBER = (
    "(step|transform)//*[(type|value_type)[.='Number' or .='BigNumber']]"
    "[not((decimal|decimal_symbol)/text())][not(self::value)]"
)


def unhonoured(file: SourceFile) -> Iterator[tuple[str, str]]:
    """The name of a placeholder for each, and the reason."""
    types = {each.text("type") for each in file.root.each("step|transform")}
    for switch, heeding in _SWITCHES.items():
        is_on = file.switch(switch).strip().upper() not in _OFF
        if is_on and (not heeding or types.intersection(heeding)):
            yield f"({switch})", f"the property {file.tool}_{switch} is not supported"
    if _DECIMAL_COMMA.match(language := _language(file)) and file.root.has(_UNMARKED_NUMBER):
        advice = "give it one, or set LC_ALL=C if the file ran in English"
        yield (
            "(locale)",
            f"a number has no decimal symbol, which in {language} is a comma; {advice}",
        )


def _language(file: SourceFile) -> str:
    """Java's, which the start scripts take from this variable, and otherwise from the locale."""
    options = os.environ.get("HOP_OPTIONS" if file.is_hop else "PENTAHO_DI_JAVA_OPTIONS", "")
    given = re.findall(r"-Duser\.language=(\w+)", options)
    given += [os.environ.get(name, "") for name in ("LC_ALL", "LC_CTYPE", "LANG")]
    return next(filter(None, given), "C").partition(".")[0]
