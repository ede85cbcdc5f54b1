"""A list of texts that lives within one expression, as in `Arrays.asList("a", "b").contains(x)`."""

from rowmill.importers.java.forms import PLACES, forms, forms_for_null
from rowmill.importers.java.methods import method
from rowmill.importers.java.values import BOOLEAN, INT, STRING, Kind, Type, Value

_LIST = Kind.LIST

forms(Type(_LIST), {"Arrays.asList(String[])": "{0}"})
forms(INT, {f"{_LIST}#size()": "len({0})"}, PLACES)
forms(STRING, {"String.join(String, String[])": "java_join({1}, {0})"})
forms_for_null(STRING, {f"{_LIST}#get(int)": "java_item({0}, {1})"}, makes_null=True)
forms_for_null(
    STRING,
    {"Arrays.toString(String[])": "'[' || java_join({0}, ', ') || ']'"},
    instead="'null'",
)
forms_for_null(BOOLEAN, {f"{_LIST}#contains(String)": "list_position({0}, {1}) is not null"})


@method("Arrays.asList(String, String...)")
def listed(*items: Value) -> Value:
    return Value(f"[{', '.join(each.sql for each in items)}]", Type(_LIST), never_null=True)
