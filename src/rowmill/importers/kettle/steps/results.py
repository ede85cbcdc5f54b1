"""Steps that hand rows and variables to the job around a transformation, or take its rows."""

from collections import defaultdict

from rowmill.dialects.kettle_values import NUMBERS, Kind, Style, operand
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.entries.draft import RESULT_ROWS, exported
from rowmill.importers.kettle.fields import UNKNOWN, Value, style_of
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.source_file import GRANDPARENT, PARENT, ROOT
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.marks import parameter
from rowmill.importers.translated import Untranslatable

_SCOPES = {
    **dict.fromkeys(["", "JVM", "ROOT_JOB", "ROOT_WORKFLOW"], ROOT),
    **dict.fromkeys(["PARENT_JOB", "PARENT_WORKFLOW"], PARENT),
    **dict.fromkeys(["GP_JOB", "GP_WORKFLOW"], GRANDPARENT),
}
_LISTS = ("field", "meta", "remove", "argument", "key")
_STORED = "parent::value/parent::lookup/parent::*[type!='DBLookup']"
"""Where `rename` is the field that is written to a column."""
_READING = (
    *("field", "field_name", "fieldname", "stream_name", "in_stream_name", "subject"),
    *("leftvalue", "rightvalue", "field_a", "field_b", "field_c", "field_to_use", "splitfield"),
)
_MAKING = ("rename", "new_name", "out_stream_name", "aggregate")


@translates("RowsToResult")
def rows_to_result(step: Draft) -> None:
    """`write_memory`, as the table `result_rows`. A second one in a transformation is a gap."""
    step.settings.ignore("fields")
    twins = step.file.root.element.xpath("(step|transform)[type='RowsToResult']/name/text()")
    fed = step.file.root.element.xpath("order/hop[not(enabled='N')]/to/text()")
    if next((name for name in twins if name in fed), step.name) != step.name:
        raise Untranslatable("another step copies rows to the result too")
    step.add("write_memory", {"table": RESULT_ROWS})
    step.file.result_rows.leave(step.fields)


@translates("RowsFromResult")
def rows_from_result(step: Draft) -> None:
    """`read_memory`. The rows keep their own fields. The step's serve only if none were left."""
    styles = {each.text("name"): style_of(each) for each in step.settings.each("fields/field")}
    types = {name: style.type if style.kind else "text" for name, style in styles.items() if name}
    types = types or dict.fromkeys(_read_further_on(step), "nothing")
    step.add(
        "read_memory", {"table": RESULT_ROWS, "if_missing": types}, step.file.received or UNKNOWN
    )
    step.file.result_rows.readers[str(step.file.path)] = step.file


def _read_further_on(step: Draft) -> list[str]:
    """The fields that later steps seem to want. Kettle looks for none until a row comes."""
    root, later = step.file.root.element, list(step.targets)
    for name in later:
        ahead = root.xpath("order/hop[from=$name]/to/text()", name=name)
        later += [each for each in dict.fromkeys(ahead) if each not in later]
    wanted: dict[str, str] = {}
    made: set[str] = set()
    for name in later:
        for each in root.xpath("(step|transform)[name=$name]//*[text()][not(*)]", name=name):
            is_listed = each.tag == "name" and each.getparent().tag in _LISTS
            is_stored = each.tag == "rename" and bool(each.xpath(_STORED))
            is_read = is_listed or is_stored or each.tag in _READING
            if not is_read and each.tag in _MAKING:
                made.add(each.text.lower())
            elif is_read and each.text.lower() not in made:
                wanted.setdefault(each.text.lower(), each.text)
    return [name for name in wanted.values() if name.strip() and not has_variables(name)]


@translates("SetVariable")
def set_variable(step: Draft) -> None:
    """`set_variables`, with `export` for a wider scope. A name made of variables is a gap."""
    scopes, formats = defaultdict[int, list[Settings]](list), step.settings.flag("use_formatting")
    for each in step.settings.each("fields/field"):
        scopes[each.choice("variable_type", _SCOPES)].append(each)
    for scope, fields in scopes.items():
        values = {
            _name(each): _text(step.fields[each.text("field_name")], formats) for each in fields
        }
        defaults = {
            _name(each): _default(step, each) for each in fields if each.text("default_value")
        }
        step.add(
            "set_variables", {"values": values, "if_empty": defaults, "export": exported(scope)}
        )
        step.file.sets |= {name: max(scope, step.file.sets.get(name, 0)) for name in values}


def _name(field: Settings) -> str:
    if has_variables(name := field.text("variable_name").strip()):
        raise Untranslatable("the name of a variable is made from another")
    return name


def _default(step: Draft, field: Settings) -> str:
    name, text, variables = _name(field), field.text("default_value"), step.file.variables
    return (
        parameter(variables.secret(name))
        if variables.is_stored_secret(name, text)
        else variables.sql(text)
    )


def _text(value: Value, formats: bool) -> str:
    """Without formatting, a number is printed as Java does, and a date by the default mask."""
    if not formats and value.kind is Kind.NUMBER:
        return f"coalesce({operand(value.sql)}::text, '')"
    if not formats and value.kind in (*NUMBERS, Kind.DATE):
        value = Value(value.sql, Style(value.kind))
    return f"coalesce({value.to(Kind.STRING)}, '')"
