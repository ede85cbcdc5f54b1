"""Random Java expressions, of every operator and of every registered method that a JDK has."""

import math
import random
import re
from dataclasses import dataclass
from datetime import datetime

from java_expressions import translated

from rowmill.importers.java import methods
from rowmill.importers.java.conversions import NUMERIC
from rowmill.importers.java.values import (
    INT,
    PRIMITIVES,
    WHOLE,
    Kind,
    Type,
    Value,
    single,
)
from rowmill.importers.translated import Untranslatable

ROWS = 10
FLOATS = [0.0, -0.0, 0.5, -2.5, 2.5, 0.1, 1.005, -7.0, 100.0, 1e-5, 3e9, 123456789.125, -1e19, 2e23]
NOT_FINITE = [math.nan, math.inf, -math.inf]
NUMERALS = ["0", "-12", "+7", "007", "127", "2147483648", "1.5", "-1e3", " 8", "1e50", "NaN", "1F"]
VALUES = {
    Kind.BOOLEAN: [True, False],
    Kind.CHAR: [*"aZ7 ßé_\t"],
    Kind.BYTE: [0, 1, -1, 100, 127, -128],
    Kind.SHORT: [0, -1, 200, 32767, -32768],
    Kind.INT: [0, 1, -1, 2, -7, 33, 1000, 46341, 16777217, 2**31 - 1, -(2**31)],
    Kind.LONG: [0, 1, -1, 5, -100, 65, 2**31, 2**53 + 1, 1700000000123, 2**63 - 1, -(2**63)],
    Kind.FLOAT: [*map(single, [*FLOATS, 3e38, 1e-44]), *NOT_FINITE],
    Kind.DOUBLE: [*FLOATS, 0.49999999999999994, 1e308, 5e-324, *NOT_FINITE],
    Kind.STRING: ["", " ", "a", "abc", "aB,c,,", " Émile ß ", "it's $1\\", "TRUE", "-12", "2.50"],
    Kind.DECIMAL: [
        "0",
        "0.00",
        "1",
        "-2.5",
        "2.50",
        "0.00000012",
        "1000",
        "123456789012345678.905",
    ],
    Kind.DATE: [
        datetime(1970, 1, 1),
        datetime(1969, 12, 31, 23, 59, 59, 999000),
        datetime(2024, 2, 29, 12, 5, 3, 40000),
        datetime(2021, 1, 3, 0, 30),
        datetime(1999, 12, 27, 18),
    ],
}
SMALL = [-1, 0, 0, 1, 1, 2, 3, 5]
COLUMNS = {
    **{f"{word} {word}{n}": VALUES[kind] for word, kind in PRIMITIVES.items() for n in (1, 2)},
    **{f"{kind} a{kind}": [*values, None] for kind, values in VALUES.items()},
    **{f"{kind} other{kind}": VALUES[kind] for kind in (Kind.STRING, Kind.DECIMAL, Kind.DATE)},
    "int small": SMALL,
    "String numeral": [*NUMERALS, None],
}

PATTERNS = [",", "a", "", r"\s+", "[a-c]+", r"(\w)(\d)?", ".*", r"-?\d+(\.\d+)?", "(?i)b", "^.|.$"]
DATE_MASKS = ["yyyy-MM-dd", "dd/MM/yy HH:mm:ss.SSS", "EEE d MMM yyyy h a", "YYYY-ww", "yyyyMMdd"]
NUMBER_MASKS = ["#", "0.00", "#,##0.0#", "000", "#.#%", "0.0E0", "0.00;(0.00)"]
DATE_FIELDS = "yyyy yy M MM MMM MMMM d dd D EEE EEEE H HH hh k K mm s ss SSS a".split()  # noqa: SIM905
DATE_GAPS = [*"-/:. ", ", ", "'T'"]
NUMBER_PARTS = [
    ["", "", "$", "'#' "],
    ["#", "0", "000", "#,##0", "#,###"],
    ["", ".0", ".00", ".##", ".0##"],
    ["", "", "%", " kg", ";(#)"],
]
SHAPES = {
    r"String#(matches|replaceAll|replaceFirst|split)|Pattern\.(matches|compile)": {0: PATTERNS},
    r"Pattern\.compile": {1: [0, 2, 8, 32]},
    r"String#replace(All|First)": {1: ["", "-", "<$0>", r"\$"]},
    r"SimpleDateFormat\.new": {0: DATE_MASKS},
    r"SimpleDateFormat#parse": {0: ["2024-02-30", "1999-1-2 x", "20240229", "", "2021-53"]},
    r"DecimalFormat\.new": {0: NUMBER_MASKS},
    r"String\.format\(String.*": {0: ["%s", "[%5s|%-6s]", "%b%n", "%S %%"]},
    r"String\.format\(Locale.*": {1: ["%s", "%2$s %1$s"]},
    r"String#formatted": {"this": ["%s"]},
    r"Charset\.forName|String#getBytes\(String\)": {0: ["UTF-8", "ISO-8859-1"]},
    r"String\.new\(byte\[\], String\)": {1: ["UTF-8", "ISO-8859-1"]},
    r"URLEncoder\.encode\(String, String\)": {1: ["UTF-8"]},
    r"URLEncoder\.encode\(String, Charset\)": {1: "StandardCharsets.UTF_8"},
    r"LocalDate\.parse": {0: '"2023-02-" + (row1.small * 2 + 19)'},
    r"Objects\.requireNonNullElse": {0: "row1.aString", 1: "row1.numeral"},
    r"LocalDate\.of": {0: [1999, 2024], 1: [1, 2, 12], 2: "26 + row1.small"},
    r"LocalDate\w*#(plus|minus)\w+": {0: "(long) row1.byte1"},
    r"DateTimeFormatter\.ofPattern": {0: ["yyyy-MM-dd", "EEE d MMMM yy"]},
    r"\w+\.(parse\w+|valueOf|new)\(String.*": {0: "row1.numeral"},
    r"(Byte|Short|Integer|Long)\.\w+\((String|int|long), int\)": {1: [2, 10, 16, 36, 1]},
    r"Date\.new|SimpleDateFormat#format\(long\)": {0: "(long) row1.int1"},
}
"""For the methods whose names or signatures match: by its place, or as "this", the constants that
an argument is one of, or its Java. Any other int is small, unless the method is one of numbers."""
OF_NUMBERS = r"(Math|Byte|Short|Integer|Long|Float|Double|Objects?)\b.*|\w+\.valueOf\(\w+\)"
NOT_COMPARED = (
    r"(Talend\w+|\w+Utils|Mathematical|DataOperation|Numeric|Relational|StringHandling)\..*"
    r"|(?i:.*random).*|System\..*|(Date|GregorianCalendar)\.new\(\)|(new )?Calendar.*|UUID.*"
    r"|org\.apache\..*|\w+\.now"
)
"""A JDK lacks them, or they give something else each time."""
INEXACT = r"Math\.(a?(sin|cos|tan)[h2]?|exp|log\w*|cbrt|pow|to(Radians|Degrees))"
"""Java lets the last digit differ."""
OUTERMOST = r"Objects\.require\w+|String#subSequence"
"""Their results are compared, but not used."""
_KEYWORDS = {kind: word for word, kind in PRIMITIVES.items()}
_DEEPEST = 3


def literal(value, kind):
    if value is None:
        return f"({kind}) null"
    if kind in (Kind.STRING, Kind.CHAR):
        quote = '"' if kind is Kind.STRING else "'"
        escaped = (c if re.match(r"[ !#-&(-\[\]-~]", c) else f"\\{ord(c):03o}" for c in value)
        return quote + "".join(escaped) + quote
    if kind is Kind.DATE:
        return f"new Date({round((value - datetime(1970, 1, 1)).total_seconds() * 1000)}L)"
    if isinstance(value, float) and not math.isfinite(value):
        name = "NaN" if math.isnan(value) else f"{'POSI' if value > 0 else 'NEGA'}TIVE_INFINITY"
        return f"{kind}.{name}"
    forms = {
        Kind.BYTE: "(byte) {}",
        Kind.SHORT: "(short) {}",
        Kind.LONG: "{}L",
        Kind.FLOAT: "{}f",
        Kind.DECIMAL: 'new BigDecimal("{}")',
    }
    return forms.get(kind, "{}").format(str(value).lower())


def word(kind):
    return _KEYWORDS[kind.kind] if kind.is_primitive else str(kind.kind)


@dataclass(frozen=True)
class Drawn:
    code: str
    value: Value
    depth: int = 0
    is_inexact: bool = False

    def __str__(self):
        return self.code if re.fullmatch(r"[\w.]+", self.code) else f"({self.code})"


class Draws:
    """Each expression is made of earlier ones. rowmill tells their types, and javac checks them."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.columns = {name: self._cells(values) for name, values in COLUMNS.items()}
        self.signatures = {
            f"{name}({', '.join(map(word, each.parameters))})": (name, each)
            for name, overloads in methods.known().items()
            for each in overloads
        }
        self.cases = []
        self.nests = True
        """Whether an operand may be more than a column or a constant."""
        fields = [self.of(name) for name in methods.FIELDS]
        self.pool = [self.of(f"row1.{each.split()[1]}") for each in COLUMNS]
        self.constants = fields + [
            self.of(literal(value, kind)) for kind, values in VALUES.items() for value in values
        ]

    def _cells(self, values):
        return self.random.sample(values * math.ceil(ROWS / len(values)), ROWS)

    def of(self, code):
        return Drawn(code, translated(code, *COLUMNS))

    def pick(self, fits):
        """Mostly of columns, since constants are folded. None if there is none yet."""
        pools = (
            [self.constants, self.pool]
            if self.random.random() < 0.25
            else [self.pool, self.constants]
        )
        for pool in pools:
            found = [each for each in pool if fits(each.value.type)]
            simple = [each for each in found if not each.depth or self.nests]
            if found:
                return self.random.choice(simple or found)
        return None

    def of_kinds(self, *kinds):
        return self.pick(lambda each: each.kind in kinds)

    def _add(self, code, parts, *, is_inexact=False, is_outermost=False):
        depth = 1 + max((getattr(each, "depth", 0) for each in parts), default=0)
        drawn = Drawn(code, translated(code, *COLUMNS), depth, is_inexact)
        kind = drawn.value.kind
        if kind in (*VALUES, Kind.STRINGS, Kind.BYTES):
            self.cases.append(drawn)
        is_plain = kind in VALUES
        if (depth < _DEEPEST or not is_plain) and not (is_inexact or is_outermost):
            self.pool.append(drawn)

    def operator(self):
        one, of = self.random.choice, self.of_kinds
        a, b, c = (of(*NUMERIC) for _ in range(3))
        i, j = (of(*WHOLE, Kind.CHAR) for _ in range(2))
        p, q = of(Kind.BOOLEAN), of(Kind.BOOLEAN)
        x, y, text = of(*VALUES), of(*VALUES), of(Kind.STRING)
        boxed = self.pick(lambda each: each.kind in VALUES and not each.is_primitive)
        primitive = self.pick(lambda each: each.kind in NUMERIC and each.is_primitive)
        sign, other = one("+-*/%"), one("+-*")
        form, *parts = one(
            [
                (f"{{}} {sign} {{}}", a, b),
                (f"{{}} {sign} {{}}", i, j),
                (f"{{}} {other} {{}} {sign} {{}}", i, j, c),
                (f"{{}} {sign} ({{}} {other} {{}})", i, j, of(*WHOLE)),
                (f"{{}} {one(['&', '|', '^', '<<', '>>', '>>>'])} {{}}", i, j),
                (f"{one('+-')}{{}}", a),
                (f"{one('~-')}{{}}", i),
                (f"({one(['byte', 'short', 'int', 'long', 'float', 'double'])}) {{}}", primitive),
                ("(char) ((int) {} & 0xff)", primitive),
                (f"{{}} {one(['<', '<=', '>', '>='])} {{}}", a, b),
                (f"{{}} {one(['==', '!='])} {{}}", a, primitive),
                (f"{{}} {one(['&&', '||', '&', '|', '^', '==', '!='])} {{}}", p, q),
                (f"!{{}} {one(['&&', '||'])} !({{}} > {{}})", p, a, b),
                (f"{{}} {one(['== null ||', '!= null &&'])} {{}}", boxed, p),
                ("{0} == null ? {1} : {0}", boxed, of(boxed.value.kind)),
                ("{} ? {} : {}", p, a, b),
                ("{} ? {} : {} ? null : {}", p, x, q, of(x.value.kind)),
                ('"" + ({} ? {} : {})', p, x, y),
                ("{} + {} + {}", *self.random.sample([x, text], 2), y),
                ("{} instanceof " + boxed.value.kind, boxed),
                ('{}.split(",")[row1.small]', text),
                ('{}.split("").length', text),
            ]
        )
        self._add(form.format(*parts), parts)

    def mask(self):
        """Prints with a mask of its own, and reads a date back from what it printed."""
        one, some = self.random.choice, self.random.sample
        parts = (field + one(DATE_GAPS) for field in some(DATE_FIELDS, self.random.randint(1, 5)))
        of_dates = f"new SimpleDateFormat({literal(''.join(parts), Kind.STRING)})"
        printed = f"{of_dates}.format(row1.{one(['aDate', 'otherDate'])})"
        of_numbers = literal("".join(map(one, NUMBER_PARTS)), Kind.STRING)
        number = one(["double1", "aDouble", "long1", "aInteger", "aBigDecimal"])
        for code in (
            printed,
            f"{of_dates}.parse({printed})",
            f"new DecimalFormat({of_numbers}).format(row1.{number})",
        ):
            self.cases.append(self.of(code))

    def to_compare(self):
        wanted = [each for each in self.signatures if not self._is(NOT_COMPARED, each)]
        return self.random.sample(wanted, len(wanted))

    def _is(self, pattern, signature):
        return any(re.fullmatch(pattern, each) for each in (signature, signature.split("(")[0]))

    def call(self, signature):
        """Whether it could be made with the objects that there are, and was translated."""
        name, known = self.signatures[signature]
        count = len(known.parameters) + known.takes_more
        parts = [self._argument(signature, *each) for each in enumerate(known.wanted(count))]
        listed = ", ".join(getattr(each, "code", "") for each in parts)
        owner, _, member = name.partition("#")
        if member:
            parts.append(self._argument(signature, "this", Type(Kind(owner))))
            if parts[-1] and parts[-1].value.type.is_primitive:
                boxed = f"({parts[-1].value.kind}) {parts[-1]}"
                parts[-1] = Drawn(boxed, parts[-1].value, parts[-1].depth)
            code = f"{parts[-1]}.{member}({listed})"
        else:
            code = f"new {name[:-4]}({listed})" if name.endswith(".new") else f"{name}({listed})"
        if None in parts:
            return False
        try:
            inexact, outermost = self._is(INEXACT, signature), self._is(OUTERMOST, signature)
            self._add(code, parts, is_inexact=inexact, is_outermost=outermost)
        except Untranslatable:
            return False
        return True

    def _argument(self, signature, place, wanted):
        shapes = (places.get(place) for each, places in SHAPES.items() if self._is(each, signature))
        if shape := next(filter(None, shapes), None):
            is_java = isinstance(shape, str)
            return self.of(shape if is_java else literal(self.random.choice(shape), wanted.kind))
        if wanted == INT and not self._is(OF_NUMBERS, signature):
            return self.of(self.random.choice(["row1.small", str(self.random.choice(SMALL))]))
        if wanted.kind is Kind.OBJECT:
            return self.of_kinds(*VALUES)
        return self.of_kinds(wanted.kind)
