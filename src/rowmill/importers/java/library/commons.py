"""StringUtils and DigestUtils of Apache Commons.

They are known only by their full names, since a short one may mean Talend's class or a user's.
"""

from functools import partial

from rowmill.importers.java.forms import fixed, forms, forms_for_null
from rowmill.importers.java.methods import method
from rowmill.importers.java.rewritten import rewritten
from rowmill.importers.java.values import STRING, Value

_FILLED = "a != null && !a.isEmpty()"
_BLANK = "a == null || a.isBlank()"
_BOTH = "a != null && b != null"
_METHODS = {
    "isEmpty(String)": "a == null || a.isEmpty()",
    "isNotEmpty(String)": _FILLED,
    "isBlank(String)": _BLANK,
    "isNotBlank(String)": "a != null && !a.isBlank()",
    "length(String)": "a == null ? 0 : a.length()",
    "defaultString(String)": 'a == null ? "" : a',
    "defaultString(String, String)": "a == null ? b : a",
    "defaultIfEmpty(String, String)": f"{_FILLED} ? a : b",
    "defaultIfBlank(String, String)": f"{_BLANK} ? b : a",
    "trim(String)": "StringHandling.TRIM(a)",
    "trimToEmpty(String)": 'a == null ? "" : a.trim()',
    "trimToNull(String)": "a == null || a.trim().isEmpty() ? null : a.trim()",
    "strip(String)": "a == null ? null : a.strip()",
    "upperCase(String)": "StringHandling.UPCASE(a)",
    "lowerCase(String)": "StringHandling.DOWNCASE(a)",
    "reverse(String)": "a == null ? null : new StringBuilder(a).reverse().toString()",
    "equals(String, String)": "Objects.equals(a, b)",
    "equalsIgnoreCase(String, String)": "a == null ? b == null : a.equalsIgnoreCase(b)",
    "contains(String, String)": f"{_BOTH} && a.contains(b)",
    "startsWith(String, String)": f"{_BOTH} ? a.startsWith(b) : a == null && b == null",
    "endsWith(String, String)": f"{_BOTH} ? a.endsWith(b) : a == null && b == null",
    "left(String, int)": "StringHandling.LEFT(a, Math.max(b, 0))",
    "right(String, int)": "StringHandling.RIGHT(a, Math.max(b, 0))",
    "replace(String, String, String)": (
        f"{_BOTH} && c != null && !b.isEmpty() ? a.replace(b, c) : a"
    ),
    "remove(String, String)": f'{_BOTH} ? a.replace(b, "") : a',
    "substringBefore(String, String)": (
        f"{_BOTH} && a.contains(b) ? a.substring(0, a.indexOf(b)) : a"
    ),
    "substringAfter(String, String)": (
        "a == null ? null : b != null && a.contains(b)"
        ' ? a.substring(a.indexOf(b) + b.length()) : ""'
    ),
    "substringBeforeLast(String, String)": (
        f"{_BOTH} && a.contains(b) ? a.substring(0, a.lastIndexOf(b)) : a"
    ),
    "substringAfterLast(String, String)": (
        "a == null ? null : b != null && a.contains(b)"
        ' ? a.substring(a.lastIndexOf(b) + b.length()) : ""'
    ),
}
_PADS = {"left": "l", "right": "r"}
_DIGESTS = {"md5": "md5", "sha": "sha1", "sha1": "sha1", "sha256": "sha256"}


def _stripped(function: str, text: Value, characters: Value) -> Value:
    fixed(characters, "what is stripped")
    return Value(f"{function}({text.sql}, {characters.sql})", STRING)


forms(
    STRING,
    {
        f"org.apache.commons.codec.digest.DigestUtils.{name}Hex({kind})": f"{function}({{0}})"
        for name, function in _DIGESTS.items()
        for kind in ("String", "byte[]")
    },
)

for _package, _digits in {"lang": "*", "lang3": "+"}.items():
    _owner = f"org.apache.commons.{_package}.StringUtils"
    rewritten({f"{_owner}.{signature}": code for signature, code in _METHODS.items()})
    rewritten({f"{_owner}.isNumeric(String)": rf'a != null && a.matches("\\p{{Nd}}{_digits}")'})
    forms_for_null(STRING, {f"{_owner}.capitalize(String)": "java_title({0})"})
    for _end, _trim in {"Start": "ltrim", "End": "rtrim"}.items():
        method(f"{_owner}.strip{_end}(String, String)")(partial(_stripped, _trim))
    for _side, _letter in _PADS.items():
        _call, _pad = f"{_owner}.{_side}Pad(String, int", f"java_{_letter}pad({{0}}, {{1}}"
        forms_for_null(
            STRING,
            {
                f"{_call})": f"{_pad}, ' ')",
                f"{_call}, char)": f"{_pad}, {{2}})",
                f"{_call}, String)": f"{_pad}, coalesce(nullif({{2}}, ''), ' '))",
            },
        )
