"""The settings of JDBC and Snowflake nodes from Studio 7 on, as those of the other databases.

They are one JSON value, in which each has its `storedValue` and an object may refer to another.
"""

import copy
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from rowmill.importers.talend.settings import children

_NAMES = {
    "jdbcUrl": "URL",
    "driverClass": "DRIVER_CLASS",
    "userPassword.userId": "USER",
    "userPassword.password": "PASS",
    "account": "ACCOUNT",
    "regionID": "REGION",
    "warehouse": "WAREHOUSE",
    "role": "ROLE",
    "db": "DBNAME",
    "schemaName": "SCHEMA_DB",
    "tableSelection.tablename": "TABLE",
    "table.tableName": "TABLE",
    "sql": "QUERY",
    "query": "QUERY",
    "condition": "CONDITION",
    "sharedConnectionName": "SHARED_CONNECTION_NAME",
}
_TOKENS = {
    "referencedComponent.componentInstanceId": "CONNECTION",
    "authenticationType": "AUTHENTICATION",
    "dataAction": "DATA_ACTION",
    "outputAction": "DATA_ACTION",
    "tableAction": "TABLE_ACTION",
    "upsertKeyColumn": "UPSERT_KEY",
    "useNbLine": "USE_NB_LINE",
}
_SWITCHES = {
    "dieOnError": "DIE_ON_ERROR",
    "manualQuery": "MANUAL_QUERY",
    "autocommit": "AUTO_COMMIT",
    "autoCommit": "AUTO_COMMIT",
    "useAutoCommit": "USE_TRANSACTION",
    "shareConnection": "USE_SHARED_CONNECTION",
    "closeConnection": "CLOSE",
    "trimStringOrCharColumns": "TRIM_ALL_COLUMN",
    "clearDataInTable": "CLEAR_TABLE",
    "enableFieldOptions": "USE_FIELD_OPTIONS",
    "usePreparedStatement": "USE_PREPAREDSTATEMENT",
    "propagateQueryResultSet": "PROPAGATE_RECORD_SET",
    "convertColumnsAndTableToUppercase": "CONVERT_COLUMN_TABLE_TO_UPPERCASE",
    "convertEmptyStringsToNull": "EMPTY_AS_NULL",
    "useSchemaKeysForUpsert": "USE_SCHEMA_KEYS",
}
_TABLES = {
    ("trimTable", "TRIM_COLUMN"): {"columnName": "SCHEMA_COLUMN", "trim": "TRIM"},
    ("fieldOptions", "FIELD_OPTIONS"): {
        "schemaColumns": "SCHEMA_COLUMN",
        "updateKey": "UPDATE_KEY",
        "deletionKey": "DELETE_KEY",
        "updatable": "UPDATABLE",
        "insertable": "INSERTABLE",
    },
    ("additionalColumns", "ADD_COLS"): {
        "names": "NAME",
        "sqlExpressions": "SQL",
        "positions": "POS",
        "referenceColumns": "REFCOL",
    },
    ("preparedStatementTable", "SET_PREPAREDSTATEMENT_PARAMETERS"): {
        "indexs": "PARAMETER_INDEX",
        "indexes": "PARAMETER_INDEX",
        "types": "PARAMETER_TYPE",
        "values": "PARAMETER_VALUE",
    },
}


def spelt_out(element: Any) -> Any:
    """A node with a parameter for each such setting, or itself if it has none."""
    if not element.get("componentName", "").startswith(("tJDBC", "tSnowflake")):
        return element
    element = copy.deepcopy(element)
    for each in children(element, "elementParameter"):
        if each.get("name") == "PROPERTIES" and each.get("value", "").startswith("{"):
            try:
                stored = _stored(json.loads(each.get("value")))
            except ValueError:
                break  # With no settings, it becomes a gap.
            element.remove(each)
            _add(element, stored)
    return element


def _add(node: Any, stored: Mapping[str, Any]) -> None:
    def add(parent: Any, tag: str, **attributes: str) -> Any:
        parent.append(made := parent.makeelement(tag, attributes))
        return made

    refers = stored.get("referencedComponent.referenceType") == "COMPONENT_INSTANCE"
    values = {"USE_EXISTING_CONNECTION": refers}
    for key, value in stored.items():
        if name := (_NAMES | _TOKENS | _SWITCHES).get(key):
            values[name] = _java(str(value)) if key in _NAMES else value
    for name, value in values.items():
        field = "CHECK" if name in _SWITCHES.values() else "TEXT"
        add(node, "elementParameter", field=field, name=name, value=_spelt(value))
    for (own, name), columns in _TABLES.items():
        table = add(node, "elementParameter", field="TABLE", name=name)
        lists = {to: stored[f"{own}.{n}"] for n, to in columns.items() if f"{own}.{n}" in stored}
        for row in range(max(map(len, lists.values()), default=0)):
            for column, cells in lists.items():
                add(table, "elementValue", elementRef=column, value=_spelt([*cells[row:], ""][0]))


def _java(text: str) -> str:
    """Those that come from the repository may lack their quotes."""
    is_java = re.search(r'"|\bcontext\.', text) or not text
    return text if is_java else json.dumps(text)


def _spelt(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value or "")


def _stored(root: dict[str, Any]) -> dict[str, Any]:
    """Each value by its path, in which the step `connection` is left out."""
    known = {each["@id"]: each for each in _objects(root) if "@id" in each}

    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return [plain(each) for each in value]
        if not isinstance(value, dict):
            return value
        value = known.get(value.get("@ref"), value)
        return plain(next((value[k] for k in ("@items", "value", "name") if k in value), None))

    def walk(group: dict[str, Any], path: str, depth: int) -> Iterator[tuple[str, Any]]:
        for name, each in group.items():
            each = known.get(each.get("@ref"), each) if isinstance(each, dict) else {}
            if "storedValue" in each:
                yield path + name, plain(each["storedValue"])
            elif each and depth:
                is_own = name == "connection" and not path
                yield from walk(each, "" if is_own else f"{path}{name}.", depth - 1)

    return {name: value for name, value in walk(root, "", 2) if value is not None}


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _objects(each)
