"""Java's types with their arguments, as in `Map<String, int[]>`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rowmill.importers.java.methods import class_name
from rowmill.importers.java.values import PRIMITIVES, Kind, Type, type_named

ARRAY = "[]"
_BOXES = {name: str(kind) for name, kind in PRIMITIVES.items()}
_UNBOXED = {box: name for name, box in _BOXES.items()}
WIDTHS = {"byte": 8, "short": 16, "char": 16, "int": 32, "long": 64}
NUMERIC = ("byte", "short", "char", "int", "long", "float", "double")
EXCEPTIONS = {
    **dict.fromkeys(["Exception", "Throwable"], "Exception"),
    "RuntimeException": "RuntimeError",
    "IllegalArgumentException": "ValueError",
    "ArithmeticException": "ArithmeticError",
    "NullPointerException": "TypeError",
    "IOException": "OSError",
    "InterruptedException": "InterruptedError",
    **{f"{of}IndexOutOfBoundsException": "IndexError" for of in ("", "Array", "String")},
    **{
        name: f"java.{name}"
        for name in (
            "ClassCastException",
            "ConcurrentModificationException",
            "FileNotFoundException",
            "IllegalStateException",
            "NoSuchAlgorithmException",
            "NoSuchElementException",
            "NumberFormatException",
            "ParseException",
            "UnsupportedEncodingException",
            "UnsupportedOperationException",
        )
    },
}
"""Each with the Python class that is raised for it."""
_HELD_OTHERWISE = (Kind.PATTERN, Kind.DATE_FORMAT, Kind.NUMBER_FORMAT, Kind.RANDOM)
"""Python has objects for these, and SQL has their texts."""
_PARENTS = {
    **dict.fromkeys(["ArrayList", "Vector"], "List"),
    **dict.fromkeys(["HashMap", "TreeMap", "SortedMap"], "Map"),
    **dict.fromkeys(["HashSet", "TreeSet", "SortedSet"], "Set"),
    **dict.fromkeys(["List", "Set", "Queue"], "Collection"),
    **dict.fromkeys(["Byte", "Short", "Integer", "Long", "Float", "Double"], "Number"),
    **dict.fromkeys(EXCEPTIONS.keys() - {"Throwable"}, "Throwable"),
    **dict.fromkeys(["FileReader", "InputStreamReader", "BufferedReader"], "Reader"),
    **dict.fromkeys(
        ["FileWriter", "OutputStreamWriter", "BufferedWriter", "PrintWriter"], "Writer"
    ),
    **dict.fromkeys(["Reader", "Writer", "FileInputStream", "FileOutputStream"], "Closeable"),
    "LinkedHashMap": "HashMap",
    "LinkedHashSet": "HashSet",
    "LinkedList": "Deque List",
    "ArrayDeque": "Deque",
    "Deque": "Queue",
    "Stack": "Vector",
    "Collection": "Iterable",
    "BigDecimal": "Number",
    "StringBuffer": "StringBuilder",
    "SimpleDateFormat": "DateFormat",
    "DecimalFormat": "NumberFormat",
    "GregorianCalendar": "Calendar",
}


@dataclass(frozen=True)
class Of:
    """A type. An array is of the class ARRAY, and its argument is the type of its items."""

    name: str
    arguments: tuple["Of", ...] = ()

    def __str__(self) -> str:
        return f"{self.item}[]" if self.name == ARRAY else self.name

    @property
    def is_primitive(self) -> bool:
        return self.name in PRIMITIVES

    @property
    def boxed(self) -> "Of":
        return Of(_BOXES[self.name]) if self.is_primitive else self

    @property
    def unboxed(self) -> "Of":
        return Of(_UNBOXED[self.name]) if self.name in _UNBOXED else self

    @property
    def is_numeric(self) -> bool:
        return self.unboxed.name in NUMERIC

    @property
    def item(self) -> "Of":
        return self.arguments[0] if self.arguments else OBJECT

    @property
    def in_sql(self) -> Type | None:
        """None if no column can hold it."""
        found = type_named(str(self))
        return found if found and found.kind not in _HELD_OTHERWISE else None

    def lineage(self) -> Iterator[str]:
        """Its class, and then those that it extends."""
        yield self.boxed.name
        for parent in _PARENTS.get(self.boxed.name, "").split():
            yield from Of(parent).lineage()

    def bound(self, variables: Mapping[str, "Of"]) -> "Of":
        if len(self.name) == 1:
            return variables.get(self.name, OBJECT)
        return Of(self.name, tuple(each.bound(variables) for each in self.arguments))


OBJECT, STRING, NULL, VOID = Of("Object"), Of("String"), Of("null"), Of("void")
UNKNOWN = Of("unknown")
"""What a method gives whose source is missing. It is whatever the code takes it for."""
BOOLEAN, CHAR, INT, LONG, FLOAT, DOUBLE = map(
    Of, ("boolean", "char", "int", "long", "float", "double")
)


def named(written: str) -> Of:
    plain = re.sub(r"\?\s*extends\b|\bfinal\b", "", written)
    plain = re.sub(r"\?(\s*super\s+[\w.]+)?", "Object", plain)
    return _read(re.findall(r"[\w.$]+|[<>\[]", plain)[::-1])


def _read(tokens: list[str]) -> Of:
    name, arguments = class_name(tokens.pop()).removeprefix("Map."), []
    if tokens[-1:] == ["<"]:
        tokens.pop()
        while tokens[-1] != ">":
            arguments.append(_read(tokens))
        tokens.pop()
    found = Of(name, tuple(arguments))
    while tokens[-1:] == ["["]:
        tokens.pop()
        found = Of(ARRAY, (found,))
    return found


def of(kind: Type) -> Of:
    found = NULL if kind.kind is Kind.NULL else named(kind.kind)
    return found.unboxed if kind.is_primitive else found


def promoted(*kinds: Of) -> Of:
    """The type in which arithmetic on them is done."""
    return Of(max(["int", *(each.unboxed.name for each in kinds)], key=NUMERIC.index))
