"""Rows into MySQL and MariaDB, many to a statement."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rowmill.connectors.databases.addresses import name_parts
from rowmill.connectors.databases.connecting import DatabaseError
from rowmill.connectors.databases.storing import BulkStore, portable
from rowmill.connectors.databases.targets import Table, Target, target
from rowmill.model import conversion, schema
from rowmill.model.errors import CheckError
from rowmill.model.schema import TEXT

_KINDS = {
    r"(bigint unsigned|bit)( zerofill)?": "UBIGINT",
    r"(tiny|small|medium|big)?int\b.*|year": schema.INTEGER,
    r"float\b.*": "FLOAT",
    r"double\b.*": schema.FLOAT,
    r"date": schema.DATE,
    r"time": schema.TIME,
    r"datetime": schema.TIMESTAMP,
    r"timestamp": schema.TIMESTAMPTZ,
    r"(var)?char|(tiny|medium|long)?text|enum|set": TEXT,
    r"json": schema.JSON,
    r"(var)?binary|(tiny|medium|long)?blob": "BLOB",
}
_TYPES = {
    TEXT: "longtext",
    "BLOB": "longblob",
    schema.BOOLEAN: "tinyint(1)",
    schema.TIME: "time(6)",
    schema.TIMESTAMP: "datetime(6)",
    schema.TIMESTAMPTZ: "timestamp(6)",
}
_KEY_BYTES = 3000
_MODES = "STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,NO_ENGINE_SUBSTITUTION"
_REFUSALS = (1265, 1292, 1364, 1366, 1369, 1526, 1644, 3819)
"""Errors about a row whose SQLSTATE does not say so."""
_HERE = "coalesce($within, database())"
_CANNOT_UNDO = f"""
    SELECT engine FROM information_schema.tables JOIN information_schema.engines USING (engine)
    WHERE table_schema = {_HERE} AND table_name = $name AND transactions = 'NO'
"""
_FOLLOWERS = f"""
    SELECT DISTINCT constraint_schema, table_name FROM information_schema.referential_constraints
    WHERE unique_constraint_schema = {_HERE} AND referenced_table_name = $name
      AND table_name <> $name AND delete_rule NOT IN ('RESTRICT', 'NO ACTION')
"""


def _place(table: str) -> dict[str, str | None]:
    *within, name = name_parts(table)
    return {"within": within[-1] if within else None, "name": name}


class ToMySql(BulkStore):
    def describe(self, name: str) -> Table | None:
        table = self.database.table(name)
        try:
            found = self.session.rows(f"SHOW COLUMNS FROM {table}")
            key = self.session.rows(f"SHOW KEYS FROM {table} WHERE Key_name = 'PRIMARY'")
        except DatabaseError as error:
            if error.absent:
                return None
            raise
        for (engine,) in self.session.rows(_CANNOT_UNDO, _place(name)):
            raise CheckError(
                f"a load into the {engine} table {name} could not be undone; "
                f"convert it: ALTER TABLE {table} ENGINE = InnoDB"
            )
        columns = [
            replace(
                self.target(column, declared, automatic=default is not None or "auto_inc" in extra),
                numbers_zero="auto_inc" in extra,
            )
            for column, declared, _, _, default, extra in found
        ]
        return Table(name, table, columns, [row[4] for row in key])

    def table_names(self, within: str | None) -> list[str]:
        query = f"SELECT table_name FROM information_schema.tables WHERE table_schema = {_HERE}"
        return [name for (name,) in self.session.rows(query, {"within": within})]

    def target(self, name: str, declared: str, *, automatic: bool = False) -> Target:
        return self.in_its_time(target(name, declared, _KINDS, automatic=automatic, seconds=0))

    def declared(self, kind: str, keys: int) -> str:
        kind = portable(kind)
        if keys and kind in (TEXT, "BLOB"):
            size = min(255, _KEY_BYTES // 4 // keys)
            return f"{'varchar' if kind == TEXT else 'varbinary'}({size})"
        return _TYPES.get(kind, kind.lower())

    def definition(self, column: Target, *, required: bool) -> str:
        more = " NOT NULL" if required else " NULL"
        if column.kind == TEXT and column.length:
            # Keys that differ in case, accents or trailing spaces must stay different keys.
            exact = "nopad_bin" if "MariaDB" in self.session.raw.get_server_info() else "0900_bin"
            more = f" COLLATE utf8mb4_{exact}{more}"
        if column.kind == TEXT:
            more = f" CHARACTER SET utf8mb4{more}"
        if column.kind == schema.TIMESTAMPTZ and required:
            more += " DEFAULT CURRENT_TIMESTAMP(6)"  # Or else older servers set it at each update.
        return f"{self.database.quoted(column.name)} {column.declared}{more}"

    def followers(self, table: Table) -> list[str]:
        found = self.session.rows(_FOLLOWERS, _place(table.shown))
        return [".".join(map(self.database.quoted, parts)) for parts in found]

    def begin(self, *, read: bool) -> None:
        zeros = "" if self.database.number_zeros else ",NO_AUTO_VALUE_ON_ZERO"
        self.session.execute(f"SET sql_mode = '{_MODES}{zeros}'")
        self.session.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
        # Unlike START TRANSACTION, this also begins another after a statement that commits.
        self.session.execute("SET autocommit = 0")

    def is_refusal(self, error: Any) -> bool:
        state = getattr(error, "sqlstate", None) or ""
        return state.startswith(("22", "23", "45")) or error.args[0] in _REFUSALS

    def sent(self, value: str, kind: str, column: Target) -> str:
        if kind == schema.TIMESTAMPTZ:
            return f"CAST(timezone('UTC', {value}) AS VARCHAR)"
        if column.declared.startswith("char"):
            return f"rtrim({value})"
        native = schema.is_number(kind) or kind in ("BLOB", schema.BOOLEAN)
        return value if native else conversion.to_text(value, kind)

    def same(self, column: Target, value: str) -> str:
        sides = [self.database.quoted(column.name), value]
        if column.kind in (TEXT, schema.JSON):
            form = "{}" if column.kind == TEXT else "JSON_EXTRACT({}, '$')"
            sides = [f"CAST(CONVERT({form.format(s)} USING utf8mb4) AS BINARY)" for s in sides]
        return " <=> ".join(sides)

    def renew(self, name: str, query: str) -> None:
        # Unlike other changes to tables, these two do not end the transaction.
        self.session.execute(f"DROP TEMPORARY TABLE IF EXISTS {name}")
        self.session.execute(f"CREATE TEMPORARY TABLE {name} AS {query}")

    def update_joined(self, table: str, held: str, changes: str, where: str) -> str:
        return f"UPDATE {table} JOIN {held} ON {where} SET {changes}"

    def delete_joined(self, table: str, held: str, keys: Mapping[str, str]) -> str:
        where = " AND ".join(f"{column} = {value}" for value, column in keys.items())
        return f"DELETE {table} FROM {table} JOIN {held} ON {where}"
