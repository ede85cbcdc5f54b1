"""The functions for masks and patterns give what the JDK gives."""

import random
import shutil
import subprocess
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import quote, unquote_plus

import pyarrow as pa
import pytest

from rowmill.dialects.java_date_masks import date_mask
from rowmill.dialects.java_number_masks import number_mask
from rowmill.dialects.java_regex_syntax import translated
from rowmill.model.errors import CheckError
from rowmill.model.evaluation import FAILURE, evaluate
from rowmill.model.expression import Bindings, compile_expression

pytestmark = pytest.mark.skipif(not shutil.which("javac"), reason="there is no JDK")

SEED, COUNT = 7, 25
REFUSED = "!"
EPOCH = datetime(1970, 1, 1)
DATE_MASKS = [
    *[
        "yyyy/MM/dd",
        "yyyyMMdd",
        "ddMMyy",
        "yyyyMMddHHmmssSSS",
        "dd-MMM-yy",
        "yyy/M/d",
        "yyyy-MM",
        "HH:mm",
        "yyyyDDD",
    ],
    *["YYYY-MM-dd", "YYYY-'W'ww-u", "yyyy.MM.W.E", "yyyy-MM-dd'T'HH:mm:ssXXX", "MM/dd"],
    "yyyy-MM-dd HH:mm:ss.SSS",
    "M/d/yyyy h:m:s a",
    "dd/MM/yyyy hh:mm:ss.S",
    "EEE MMM dd HH:mm:ss z yyyy",
    "dd/MMM/yyyy:HH:mm:ss Z",
    "MMMM d, yyyy G 'at' K 'o''clock' a, 100%",
    "yyyy-MM-dd kk:mm:ss.SSSSSS X",
    "yyyy-MM-dd HH:mm a",
    "yyyy-mm-dd hh:mm",
    "yyyy-MM-DD",
]
DATES = [
    *((mask, manner, "UTC") for mask in DATE_MASKS for manner in ("strict", "lenient")),
    ("yyyy-MM-F-EEEE", "strict", "UTC"),
    ("yyyy-MM-dd HH:mm", "strict", "Europe/Paris"),
    ("yyyy-MM-dd HH:mm Z z", "lenient", "America/New_York"),
    ("yyyy-MM-dd HH:mm XX", "strict", "GMT+5:30"),
    *(
        ("EEEE d MMMM yyyy, ww", place, "UTC")
        for place in ["de_DE", "fr_FR", "es_ES", "it_IT", "nl_BE"]
    ),
]
NUMBER_MASKS = [
    *[
        "#",
        "0",
        "#.#",
        "#.00",
        ".##",
        "0.",
        "000.0",
        "#,##0.00",
        "#,###.###",
        "#,##,#0",
        "0,000",
        "0.0#########",
        "0.00;(0.00)",
    ],
    *[
        "#%",
        "0.0‰",
        "0.00E0",
        "##0.#E00",
        "00.##E0",
        "$#,##0.00",
        "'#'0''",
        "#;#-",
        "000-000",
        "#.#0",
        "0#",
    ],
    " 00000;-00000",
    "#.## kg",
    "0.0###################",
]
NUMBERS = [
    *((mask, ".", ",") for mask in [*NUMBER_MASKS, "¤#,##0.00;(¤#)"]),
    *(("#,##0.0#", *symbols) for symbols in (",.", ", ", ",,")),
]
PATTERNS = [
    *[
        r"a",
        r"a*",
        r".*",
        r".+",
        r"^a",
        r"a$",
        r"^.*$",
        r"\s+",
        r"\S\W",
        r"\bé?a\b",
        r"(a)|(b)",
        r"(a*)(b)?",
        r"(?i)A+É",
        r"(?iu)É",
        r"(?i)[A-Cé]+",
    ],
    *[
        r"(?m)^a|b$",
        r"(?s)a.b",
        r"(?<n>\d+)-?(\w*)",
        r"(?<=a)b",
        r"(a)\1",
        r"a++b",
        r"(?>a|ab)b",
        r"[a-c&&[^b]]+",
        r"[]a]",
    ],
    *[
        r"[^\d\s]",
        r"[\w-.]",
        r"[a[1-2]]",
        r"\p{Alpha}+",
        r"\p{Punct}",
        r"\P{L}",
        r"\p{IsLatin}+",
        r"\Q.\E+",
        r"\x61\u0062",
    ],
    *[
        r"\R",
        r"\h",
        r"a\Z",
        r"a\z",
        r"(?U)\w+",
        r"|a",
        r",",
        r"a{2,}?",
        r"(?d).$",
        r"[^a\W]",
        r"\p{InBasicLatin}",
        r"(",
        r"[a",
        r"*",
        r"a{",
        r"\y",
    ],
    "(?x) a b # both",
    "",
]


def spoilt(text, draw):
    at = draw.randrange(len(text) + 1)
    changed = text[:at] + draw.choice(["", *"0139 ,.-x"]) + text[at + draw.randrange(2) :]
    return changed if changed.strip() and draw.random() < 0.6 else text


def date_cases(draw):
    for mask, manner, zone in DATES:
        locale = manner if "_" in manner else ""
        options = f"'{mask.replace(chr(39), chr(39) * 2)}', locale := '{locale}', zone := '{zone}'"
        printing = f"java_format(epoch_ms(value::bigint), {options})"
        reading = f"epoch_ms(java_date(value, {options}, lenient := {manner == 'lenient'}))"
        for _ in range(COUNT):
            moment = datetime(draw.randrange(1972, 2037), draw.choice([1, 1, 3, 10]), 1)
            moment += timedelta(milliseconds=draw.randrange(-(10**9), 3 * 10**9))
            yield (
                printing,
                "print_date",
                str((moment - EPOCH) // timedelta(0, 0, 1000)),
                mask,
                manner,
                zone,
            )
            text = date_mask(mask, locale, zone).printed(moment, False)
            yield (
                reading,
                "read_date",
                spoilt(text, draw) if zone == "UTC" else text,
                mask,
                manner,
                zone,
            )


def number_cases(draw):
    for mask, point, group in NUMBERS:
        options = f"""'{mask.replace("'", "''")}', decimal := '{point}', "group" := '{group}'"""
        for _ in range(COUNT):
            whole = draw.randrange(10 ** draw.choice([0, 0, 1, 3, 4, 7, 11]))
            places = draw.choice(["0", "5", "05", "005", "125", "995", draw.randrange(10**9)])
            number = f"{draw.choice(['', '-'] if whole or places != '0' else [''])}{whole}.{places}"
            for kind, cast, value in [
                ("float", "double", number),
                ("decimal", "decimal(38,12)", number),
                ("integer", "bigint", str(int(float(number)))),
            ]:
                yield (
                    f"java_format(value::{cast}, {options})",
                    f"print_{kind}",
                    value,
                    mask,
                    point,
                    group,
                )
            try:
                number = number_mask(mask, point, group).printed(float(number))
            except CheckError:
                continue
            for kind in ("float", "integer"):
                reading = f"java_number(value, {options}, type := '{kind}')"
                yield reading, f"read_{kind}", spoilt(number, draw), mask, point, group


def pattern_cases(draw):
    for pattern in PATTERNS:
        try:
            last = translated(pattern).compiled.groups
        except CheckError:
            last = 0
        for _ in range(COUNT):
            text = "".join(draw.choices("aaaabbA1,.- éÉ\n\r\v", k=draw.randrange(5)))
            for call, extra, more in [
                ("matches", "", ""),
                ("find", "", ""),
                ("group", "", f", {last}"),
                ("replace", rf"<${last}\$>", rf", '<${last}\$>'"),
                ("replace", "", ", ''"),
                ("split", "0", ""),
                ("split", "-1", ", -1"),
            ]:
                found = f"java_{call}(value, '{pattern}'{more})"
                shown = (
                    f"'[' || array_to_string({found}, ', ') || ']'" if call == "split" else found
                )
                yield shown, call, text, pattern, extra, ""


@pytest.fixture(scope="module")
def answers():
    """For each call and each expression, the values that it is given and the JDK's answers."""
    draw = random.Random(SEED)
    cases = [*date_cases(draw), *number_cases(draw), *pattern_cases(draw)]
    lines = "".join(" ".join(map(quote, case[1:])) + "\n" for case in cases)
    command = ["java", "-XX:TieredStopAtLevel=1", str(Path(__file__).with_name("Oracle.java"))]
    printed = subprocess.run(command, input=lines, text=True, capture_output=True, check=True)
    found = defaultdict(lambda: defaultdict(dict))
    for (expression, call, value, *_), line in zip(cases, printed.stdout.splitlines(), strict=True):
        found[call][expression][value] = None if line == "?" else unquote_plus(line)
    return found


def results(expression, values):
    types = {"value": "VARCHAR"}
    try:
        term = compile_expression(f"({expression})::text", types, Bindings())
    except CheckError:
        return [REFUSED] * len(values)
    table = evaluate({"result": term}, pa.table({"value": values}), types)
    return [REFUSED if row[FAILURE] else row["result"] for row in table.to_pylist()]


def agree(call, ours, theirs):
    if call == "read_float" and REFUSED not in (ours, theirs):
        return float(ours) == float(theirs)
    if call == "read_date" and ours == REFUSED != theirs:
        return not -62135596800000 <= int(theirs) < 253402300800000  # The years 1 to 9999.
    return ours == theirs


@pytest.mark.parametrize(
    "call",
    [
        "read_date",
        "print_date",
        "read_float",
        "read_integer",
        "print_float",
        "print_integer",
        "print_decimal",
        "matches",
        "find",
        "group",
        "replace",
        "split",
    ],
)
def test_a_function_gives_what_the_jdk_gives(answers, call):
    differences = [
        (expression, value, ours, theirs)
        for expression, expected in answers[call].items()
        for (value, theirs), ours in zip(
            expected.items(), results(expression, list(expected)), strict=True
        )
        if not agree(call, ours, theirs)
    ]
    assert differences == []
