"""The functions of a formula that convert their arguments and compute one value."""

from dataclasses import dataclass
from inspect import Parameter, Signature

from rowmill.dialects.formula_terms import DAY_ZERO, FAILURE, Engine, Term, Type, made

TEXT, WHOLE, REAL, LOGICAL, MOMENT = Type.TEXT, Type.WHOLE, Type.REAL, Type.LOGICAL, Type.MOMENT


@dataclass(frozen=True)
class Simple:
    takes: str
    """A letter for each argument: text, integer, real, logical or date."""
    gives: Type
    template: str
    defaults: tuple[str, ...] = ()
    """For its last arguments."""

    @property
    def __signature__(self) -> Signature:
        needed = len(self.takes) - len(self.defaults)
        defaults = [*[Parameter.empty] * (1 + needed), *self.defaults]
        kind = Parameter.POSITIONAL_ONLY
        return Signature([Parameter(f"_{n}", kind, default=d) for n, d in enumerate(defaults)])

    def __call__(self, engine: Engine, *given: Term) -> Term:
        missing = len(self.takes) - len(given)
        ways = {"t": engine.text, "i": engine.whole, "r": engine.real}
        ways |= {"l": engine.logical, "d": engine.moment}
        terms = [ways[letter](term) for letter, term in zip(self.takes, given, strict=False)]
        terms += [Term(each, WHOLE) for each in self.defaults[len(self.defaults) - missing :]]
        return made(self.template, self.gives, *terms)


def _unless(wrong: str, value: str, kind: str = "text") -> str:
    return f"CASE WHEN {wrong} THEN {FAILURE}::{kind} ELSE {value} END"


def _position(within: str, sought: str) -> str:
    found = f"instr(substr({within}, {{2}}), {sought})"
    return _unless(f"{{2}} < 1 OR {found} = 0", f"{found} + {{2}} - 1", "bigint")


def _away(offset: int) -> str:
    return f"if({{0}} < 0, -1, 1) * (ceil((abs({{0}}) + {offset}) / 2) * 2 - {offset})"


def _rounding(mode: str) -> Simple:
    return Simple(
        "ri", REAL, f"java_round(printf('%.15g', {{0}})::double, {{1}}, '{mode}')", ("0",)
    )


_PARTS = "string_split({0}, {1})"
_NTH = (
    f"CASE WHEN {{1}} = '' OR len({_PARTS}) <= {{3}} THEN {{0}} "
    f"ELSE array_to_string({_PARTS}[:{{3}}], {{1}}) || {{2}} || "
    f"array_to_string({_PARTS}[{{3}} + 1:], {{1}}) END"
)
_DATE = (
    "(make_date({year}, 1, 1) + to_months(({{1}} - 1)::int) + to_days(({{2}} - 1)::int))::timestamp"
)
_FROM_ANY_DAY = _unless("{1} NOT BETWEEN 11 AND 17", "(isodow({0}) + 17 - {1}) % 7 + 1", "bigint")
_ROUNDED = "java_round({0}, {1}, 'half_up')"
_PLACES = "rtrim('.' || repeat('0', {1}), '.')"
_MIDNIGHT = "date_trunc('day', {0})"
_MATHS = (
    "ACOS ACOSH ASIN ASINH ATAN ATANH COS COSH DEGREES EXP LN LOG10 RADIANS SIN SINH SQRT TAN TANH"
)
_CLOCK = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND")

SUBSTITUTE_ALL = Simple("ttt", TEXT, "replace({0}, {1}, {2})")
SUBSTITUTE_ONE = Simple("ttti", TEXT, _unless("{3} < 1", _NTH))
COMMON = {
    **{name: Simple("r", REAL, f"{name.lower()}({{0}})") for name in _MATHS.split()},
    **{name: Simple("d", WHOLE, f"{name.lower()}({{0}})") for name in _CLOCK},
    "TRUE": Simple("", LOGICAL, "true"),
    "FALSE": Simple("", LOGICAL, "false"),
    "NOT": Simple("l", LOGICAL, "NOT {0}"),
    "ISEVEN": Simple("i", LOGICAL, "{0} % 2 = 0"),
    "ISODD": Simple("i", LOGICAL, "{0} % 2 <> 0"),
    "PI": Simple("", REAL, "pi()"),
    "INT": Simple("r", WHOLE, "floor({0})::bigint"),
    "SIGN": Simple("r", WHOLE, "sign({0})::bigint"),
    "EVEN": Simple("r", WHOLE, f"({_away(0)})::bigint"),
    "ODD": Simple("r", WHOLE, f"({_away(1)})::bigint"),
    "LOG": Simple("rr", REAL, "ln({0}) / ln({1})", ("10",)),
    "FACT": Simple("i", REAL, "factorial({0}::int)::double"),
    "QUOTIENT": Simple("rr", WHOLE, "trunc({0} / {1})::bigint"),
    "CEILING": Simple("rr", REAL, "if({1} = 0, 0, ceil({0} / {1}) * {1})"),
    "FLOOR": Simple("rr", REAL, "if({0} = 0, 0, floor({0} / {1}) * {1})"),
    "ROUND": _rounding("half_up"),
    "ROUNDUP": _rounding("up"),
    "ROUNDDOWN": _rounding("down"),
    "TRUNC": _rounding("down"),
    "LEN": Simple("t", WHOLE, "length({0})"),
    "UPPER": Simple("t", TEXT, "upper({0})"),
    "LOWER": Simple("t", TEXT, "lower({0})"),
    "TRIM": Simple(
        "t",
        TEXT,
        r"regexp_replace(regexp_replace({0}, '^[\x00- ]+|[\x00- ]+$', '', 'g'), ' +', ' ', 'g')",
    ),
    "CLEAN": Simple("t", TEXT, r"regexp_replace({0}, '[\x00-\x1f]', '', 'g')"),
    "PROPER": Simple(
        "t",
        TEXT,
        r"array_to_string([upper(w[1]) || lower(w[2:]) "
        r"FOR w IN regexp_extract_all({0}, '\pL+|\PL+')], '')",
    ),
    "LEFT": Simple("ti", TEXT, _unless("{1} < 0", "left({0}, {1})"), ("1",)),
    "RIGHT": Simple("ti", TEXT, _unless("{1} < 0", "right({0}, {1})"), ("1",)),
    "MID": Simple("tii", TEXT, _unless("{1} < 1 OR {2} < 0", "substr({0}, {1}, {2})")),
    "REPLACE": Simple(
        "tiit",
        TEXT,
        _unless("{1} < 1 OR {2} < 0", "left({0}, {1} - 1) || {3} || substr({0}, {1} + {2})"),
    ),
    "REPT": Simple("ti", TEXT, _unless("{1} < 0", "repeat({0}, {1})")),
    "EXACT": Simple("tt", LOGICAL, "{0} = {1}"),
    "FIND": Simple("tti", WHOLE, _position("{1}", "{0}"), ("1",)),
    "SEARCH": Simple("tti", WHOLE, _position("upper({1})", "upper({0})"), ("1",)),
    **dict.fromkeys(["CHAR", "UNICHAR"], Simple("i", TEXT, "chr({0}::int)")),
    **dict.fromkeys(
        ["CODE", "UNICODE"], Simple("t", WHOLE, _unless("{0} = ''", "unicode({0})", "bigint"))
    ),
    "NOW": Simple("", MOMENT, "date_trunc('millisecond', host_from_utc(now()))"),
    "TODAY": Simple("", MOMENT, "date_trunc('day', host_from_utc(now()))"),
    "DATEVALUE": Simple("d", MOMENT, _MIDNIGHT),
    "TIMEVALUE": Simple("d", MOMENT, f"{DAY_ZERO} + ({{0}} - {_MIDNIGHT})"),
    "TIME": Simple(
        "iii", MOMENT, f"{DAY_ZERO} + to_seconds(({{0}} * 3600 + {{1}} * 60 + {{2}}) % 86400)"
    ),
    "WEEKDAY": Simple(
        "di",
        WHOLE,
        "CASE {1} WHEN 1 THEN dayofweek({0}) + 1 WHEN 2 THEN isodow({0}) "
        "WHEN 3 THEN isodow({0}) - 1 "
        f"ELSE {_FROM_ANY_DAY} END",
        ("1",),
    ),
}
OF_EXCEL = {
    "ATAN2": Simple("rr", REAL, "atan2({1}, {0})"),
    "DATE": Simple("iii", MOMENT, _DATE.format(year="{0} + if({0} < 1900, 1900, 0)")),
    "DAYS": Simple("dd", WHOLE, "date_diff('day', {1}, {0})"),
    "EDATE": Simple("di", MOMENT, "{0} + to_months({1}::int)"),
    "EOMONTH": Simple("di", MOMENT, "last_day({0} + to_months({1}::int))::timestamp"),
    "WEEKNUM": Simple("d", WHOLE, "(dayofyear({0}) + dayofweek(date_trunc('year', {0})) + 6) // 7"),
    "DOLLAR": Simple(
        "ri",
        TEXT,
        f"java_format({_ROUNDED}, '$#,##0' || {_PLACES} || ';($#)')",
        ("2",),
    ),
    "FIXED": Simple(
        "ril",
        TEXT,
        f"java_format({_ROUNDED}, if({{2}}, '0', '#,##0') || {_PLACES})",
        ("2", "false"),
    ),
}
OF_LIBFORMULA = {
    "DATE": Simple("iii", MOMENT, _DATE.format(year="{0}")),
    "DAYS": Simple("dd", WHOLE, "date_sub('day', {0}, {1})"),
    "DATEDIF": Simple("ddt", WHOLE, "_formula_date_difference({0}, {1}, {2})"),
    "DATETIMEVALUE": Simple("d", MOMENT, "{0}"),
    "MONTHEND": Simple("d", MOMENT, "last_day({0})::timestamp"),
    "YESTERDAY": Simple("", MOMENT, "(current_date - 1)::timestamp"),
    "PARSEDATE": Simple("tt", MOMENT, "java_date({0}, {1}, lenient := true)"),
}
