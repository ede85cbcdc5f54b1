"""What Kettle's database steps have in common: a connection, a table, and keys to compare."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rowmill.connectors.databases.fetching import single_query
from rowmill.dialects.kettle_values import Kind, Style, cast
from rowmill.importers.database_options import column_mapping, may_write
from rowmill.importers.kettle import database_order, hops
from rowmill.importers.kettle.connections import Dialect, connection
from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.fields import BOOLEAN, Value
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.sql_text import sql_text
from rowmill.importers.kettle.steps import checksums
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql
from rowmill.model.errors import CheckError

COUNT = Style(Kind.INTEGER, 10, 0)
_BOOLEANS = "SUPPORTS_BOOLEAN_DATA_TYPE"
_OPERATORS = ("=", "<>", "<", "<=", ">", ">=", "LIKE")
_TESTS = {
    **{operator: f"{{0}} {operator.lower()} ?" for operator in _OPERATORS},
    "= ~NULL": "({0} = ? or {0} is null and ? is null)",
    "BETWEEN": "{0} between ? and ?",
    "IS NULL": "{0} is null",
    "IS NOT NULL": "{0} is not null",
}


@dataclass(frozen=True)
class Comparison:
    column: str
    test: str
    """SQL with `{0}` for the column, and a `?` for each of the fields."""
    fields: Sequence[str]

    @classmethod
    def of(cls, key: Settings) -> "Comparison":
        test, first, second = (
            key.choice("condition", _TESTS, "="),
            key.text("name"),
            key.text("name2"),
        )
        fields = [first, second if "between" in test else first][: test.count("?")]
        return cls(key.text("field"), test, fields)

    @classmethod
    def equality(cls, column: str, field: str) -> "Comparison":
        return cls(column, _TESTS["="], [field])

    @property
    def is_equality(self) -> bool:
        return self.test == _TESTS["="]


class Target:
    """The database of one step."""

    def __init__(self, step: Draft) -> None:
        self.step, self.name = step, step.settings.text("connection")
        self.dialect = Dialect.of(step.file, self.name)
        step.settings.ignore("commit", "commit_size", "use_batch", "useBatch")

    def options(self, *, writes: bool = False, **more: Any) -> dict[str, Any]:
        """Those of the step that stands for it."""
        place = connection(self.step.file, self.name)
        return {
            "connection": place,
            **more,
            "after": database_order.after(self.step, writes=writes),
        }

    def sql(self, substitutes: str) -> Any:
        """The step's own SQL. `substitutes` is the flag by which it may have variables."""
        text, settings = self.step.settings.text("sql"), self.step.settings
        if not text.strip():
            raise Untranslatable("it has no SQL")
        return sql_text(self.step.file, text, self.name, substitutes=settings.flag(substitutes))

    def may_write(self) -> bool:
        """Whether the step's SQL looks like one that gives rows, and changes something too."""
        return may_write(self.step.settings.text("sql"), self.dialect.kind or "postgresql")

    def query(self, substitutes: str) -> Any:
        """As `sql`, for a step that may only read."""
        given = self.sql(substitutes)
        text = given if isinstance(given, str) else given["paste"]
        try:
            single_query(text, self.dialect.kind or "postgresql")
        except CheckError:
            is_told_by_a_run = text.startswith("\0") or (not self.dialect.kind and "#" in text)
            if not is_told_by_a_run:
                raise Untranslatable("its SQL is not one query that only reads") from None
        return given

    def schema(self, tag: str = "schema|lookup/schema") -> str:
        """With a dot after it, or else nothing."""
        name = self.step.option(tag, self.dialect.schema).strip()
        return name and f"{self.dialect.quoted(name)}."

    def table(self) -> str:
        if not (name := self.step.option("table|lookup/table").strip()):
            raise Untranslatable("it names no table")
        return self.schema() + self.dialect.quoted(name)

    def value(self, field: str) -> str:
        """A field, for an option that takes a column or an expression."""
        value = self.step.fields[field]
        # Where a driver takes no booleans, Kettle sends Y or N, as rowmill does to a text column.
        if value.kind is Kind.BOOLEAN and self.dialect.found.is_on(_BOOLEANS):
            return cast(value.sql, "text" if self.dialect.kind == "postgresql" else "integer")
        return value.sql

    def argument(self, field: str) -> str:
        """As `value`, for a question mark, whose column is not known."""
        value, found = self.step.fields[field], self.dialect.found
        if value.kind is Kind.BOOLEAN and found.type and not found.is_on(_BOOLEANS):
            return Value(value.sql, BOOLEAN).to(Kind.STRING).sql
        return value.sql

    def columns(self, pairs: Iterable[tuple[str, str]]) -> list[str] | dict[str, str]:
        """For an option such as `key`, from each field and the column that it is for."""
        return self.mapping((self.value(field), column) for field, column in pairs)

    def mapping(self, pairs: Iterable[tuple[str, str]]) -> list[str] | dict[str, str]:
        """As `columns`, from expressions."""
        return column_mapping(pairs)

    def condition(self, comparisons: Iterable[Comparison]) -> str:
        return " and ".join(c.test.format(self.dialect.quoted(c.column)) for c in comparisons)

    def arguments(self, comparisons: Iterable[Comparison]) -> list[str]:
        return [self.argument(field) for each in comparisons for field in each.fields]


def as_fields(step: Draft, columns: Sequence[str] | None = None) -> None:
    """Give the columns that came from a database the types of Kettle's fields."""
    keeping = ", keep_empty := true" * step.file.keeps_empty_text
    if columns is not None and not columns:
        return
    if not keeping and (name := _telling_empty_from_null(step)):
        why = f"the checksum {name} tells empty text from null, and a query gave some"
        test = f"if(value = '', error({sql.literal(why)}), value)"
        step.add("derive_each", {"expression": test, "columns": columns, "types": "text"})
    step.add("derive_each", {"expression": f"kettle_field(value{keeping})", "columns": columns})


def _telling_empty_from_null(step: Draft) -> str | None:
    later = (each for each in hops.after(step.file, [step.name]) if each.text("type") == "CheckSum")
    return next((e.text("name") for e in later if checksums.method(e, step.file) != "BYTES"), None)


def refuse_copies(step: Draft) -> None:
    """For a step that does its work once, and so once for each copy."""
    if hops.copies(step.settings) != "1":
        raise Untranslatable("each of its copies would do the same work again")
