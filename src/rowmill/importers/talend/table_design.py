"""The table of an output: its name, and the statements that make or empty it."""

import re
from dataclasses import dataclass
from functools import cached_property

from rowmill.importers.java.values import STRING, Kind, Value
from rowmill.importers.marks import marked_names
from rowmill.importers.talend.databases import Database
from rowmill.importers.talend.items import Column
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_QUOTES = {"mysql": "`{}`", "mssql": "[{}]", "postgresql": '"{}"', "sqlite": '"{}"'}
_USUAL = {
    Kind.BOOLEAN: "boolean",
    Kind.CHAR: "char",
    Kind.BYTE: "smallint",
    Kind.SHORT: "smallint",
    Kind.INT: "int",
    Kind.LONG: "bigint",
    Kind.FLOAT: "real",
    Kind.DOUBLE: "double precision",
    Kind.DECIMAL: "decimal",
    Kind.DATE: "timestamp",
    Kind.BYTES: "blob",
}
_OWN = {
    "mysql": {Kind.BOOLEAN: "bit", Kind.BYTE: "tinyint", Kind.FLOAT: "float"}
    | {Kind.DOUBLE: "double", Kind.DATE: "datetime"},
    "postgresql": {Kind.BYTES: "bytea"},
    "mssql": {Kind.BOOLEAN: "bit", Kind.DATE: "datetime", Kind.BYTES: "varbinary"},
    "oracle": {Kind.BOOLEAN: "int", Kind.LONG: "int", Kind.DATE: "date", Kind.STRING: "varchar2"},
    "sqlite": {Kind.INT: "integer", Kind.DATE: "datetime"},
}
_ANY_LENGTH = {"mysql": "(255)", "mssql": "(max)", "oracle": "(4000)"}
_ACTIONS = {
    **dict.fromkeys(("", "NONE"), ()),
    "CREATE": ("create",),
    "CREATE_IF_NOT_EXISTS": ("create if",),
    "DROP_CREATE": ("drop", "create"),
    "DROP_IF_EXISTS_AND_CREATE": ("drop if", "create"),
    "CLEAR": ("delete",),
    **dict.fromkeys(("TRUNCATE", "TRUNCATE_REUSE_STORAGE"), ("truncate",)),
}


@dataclass(frozen=True)
class Added:
    """A column that gets the value of SQL, in which `?` is that of the one that it replaces."""

    name: str
    sql: str
    declared: str
    place: str
    beside: str


@dataclass
class Table:
    database: Database

    def __post_init__(self) -> None:
        self.node, self.kind = self.database.draft, self.database.kind
        flag = self.node.settings.flag
        self._in_capitals = flag("CONVERT_COLUMN_TABLE_TO_UPPERCASE")
        self._in_small = flag("CONVERT_COLUMN_TABLE_TO_LOWERCASE")

    # Names

    def cased(self, name: str) -> str:
        if not (self._in_capitals or self._in_small):
            return name
        if marked_names(name) and self.kind != "snowflake":
            raise Untranslatable("changing the case of a name that a run tells is not supported")
        return name if marked_names(name) else name.upper() if self._in_capitals else name.lower()

    def quoted(self, name: str) -> str:
        """As Talend writes it, which for some databases is as it stands."""
        if self.kind == "snowflake" and not self._in_capitals:
            return f'"{name}"'
        return name if self.database.is_generic else _QUOTES.get(self.kind, "{}").format(name)

    def column(self, column: Column) -> str:
        return self.cased(column.attributes.get("originalDbColumnName") or column.name)

    @cached_property
    def _parts(self) -> list[str]:
        if not (name := self.node.option("TABLE")):
            raise Untranslatable("it names no table")
        return [*filter(None, [self._schema()]), self.cased(name)]

    def _schema(self) -> str:
        node, owner = self.node, self.database.owner
        if node.settings.flag("USE_ALTERNATE_SCHEMA"):
            return node.option("ALTERNATE_SCHEMA")
        if node.settings.flag("USE_DIFFERENT_TABLE_SCHEMA"):
            return node.option("TABLESCHEMA")
        setting = "DB_SCHEMA" if self.kind == "mssql" else "SCHEMA_DB"
        if self.kind == "snowflake" or not (given := owner.option(setting).strip()):
            return ""
        usual = {"postgresql": "public", "mssql": "dbo"}.get(self.kind)
        if self.database.known(setting) or not usual:
            return given
        chosen = f"coalesce(nullif(trim({owner.value(setting).sql}), ''), '{usual}')"
        return node.as_option(Value(chosen, STRING), "schema")

    @property
    def sql(self) -> str:
        return ".".join(map(self.quoted, self._parts))

    @property
    def name(self) -> str:
        """For `table`, in quotes only where it needs them."""
        plain = r"[a-z_][a-z0-9_]*" if self.kind in ("postgresql", "snowflake") else r"[^.]+"
        return ".".join(n if re.fullmatch(plain, n) else self.quoted(n) for n in self._parts)

    # Statements

    @cached_property
    def added(self) -> list[Added]:
        def text(code: str) -> str:
            return self.node.as_option(self.node.java(code), "column")

        return [
            Added(
                text(each.get("NAME", "")),
                text(each.get("SQL", "")),
                each.get("DATATYPE", ""),
                each.get("POS", ""),
                each.get("REFCOL", ""),
            )
            for each in self.node.settings.table("ADD_COLS")
        ]

    def actions(self) -> tuple[str, ...]:
        clears = self.node.settings.flag("CLEAR_TABLE")
        return self.node.settings.choice("TABLE_ACTION", _ACTIONS) or ("delete",) * clears

    def statement(self, action: str) -> str:
        verb, _, if_need_be = action.partition(" ")
        cascade = " cascade" * self.node.settings.flag("USE_CASCADE")
        if verb == "delete" or (verb == "truncate" and self.kind == "sqlite"):
            return f"delete from {self.sql}"
        rest = f"{self.sql} {self._columns()}" if verb == "create" else self.sql + cascade
        plain = f"{verb} table {rest}"
        if not if_need_be:
            return plain
        if self.kind == "oracle":
            code, literal = -955 if verb == "create" else -942, plain.replace("'", "''")
            handler = f"exception when others then if sqlcode <> {code} then raise; end if;"
            return f"begin execute immediate '{literal}';\n{handler} end;"
        if self.kind == "mssql":
            return f"if object_id('{self.sql}') is {'not ' * (verb == 'drop')}null {plain}"
        return f"{verb} table if {'not ' * (verb == 'create')}exists {rest}"

    def _columns(self) -> str:
        lines: list[str] = []
        keys = []
        for column in self.node.node.columns:
            own = self.quoted(self.column(column))
            placed = {"BEFORE": {}, "REPLACE": {}, "AFTER": dict[str, str]()}
            for each in self.added:
                if each.beside == column.name and each.place in placed:
                    placed[each.place][self.quoted(each.name)] = each.declared
            middle = placed["REPLACE"] or {own: self._definition(column)}
            keys += list(middle) * column.is_key
            lines += map(" ".join, (placed["BEFORE"] | middle | placed["AFTER"]).items())
        lines += [f"primary key ({', '.join(keys)})"] * bool(keys)
        return "(\n  " + ",\n  ".join(lines) + "\n)"

    def _definition(self, column: Column) -> str:
        default = column.attributes.get("defaultValue", "").strip()
        if re.fullmatch(r"(?s)[\"'].+[\"']", default):
            default = sql.literal(default[1:-1])
        given = f" default {default}" * (default not in ("", '""'))
        return self._declared(column) + given + " not null" * (not column.is_nullable)

    def _declared(self, column: Column) -> str:
        """Where Talend would write a size of 0, which holds nothing, there is none."""
        kind = column.type.kind
        usual = _OWN.get(self.kind, {}).get(kind) or _USUAL.get(kind, "varchar")
        name = column.attributes.get("sourceType", "").strip().lower() or usual
        length, places = (
            max(int(column.attributes.get(each) or 0), 0) for each in ("length", "precision")
        )
        has_scale = r"decimal|numeric|number" + "|float|double" * (self.kind == "mysql")
        if re.fullmatch(has_scale, name):
            return f"{name}({length},{places})" if length else name
        if re.fullmatch(r"n?(var)?char2?|(var)?binary|raw|character( varying)?", name):
            open_ended = _ANY_LENGTH.get(self.kind, "") * ("var" in name)
            return f"{name}({length})" if length else name + open_ended
        if self.kind == "mysql" and name in ("datetime", "timestamp") and 0 < places <= 6:
            return f"{name}({places})"
        return name
