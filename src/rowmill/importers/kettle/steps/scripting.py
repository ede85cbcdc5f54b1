"""The step that runs JavaScript."""

from dataclasses import dataclass, field, replace

from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle import hops
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import KINDS, Fields
from rowmill.importers.kettle.script_reading import ScriptReading, tidied
from rowmill.importers.kettle.script_variables import read_variables
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.source_file import GRANDPARENT, PARENT, ROOT
from rowmill.importers.translated import Untranslatable

_ROLES = {"1": "start", "2": "end", "0": "script"}
_SCOPES = {"p": PARENT, "g": GRANDPARENT, "r": ROOT, "s": ROOT}
_STATUSES = {"trans_Status", "pipeline_Status"}
_PADDED = (Kind.STRING, Kind.INTEGER, Kind.NUMBER)


@dataclass
class _Results:
    """The options that say which fields the script makes."""

    adds: dict[str, str] = field(default_factory=dict)
    taken_from: dict[str, str] = field(default_factory=dict)
    replaces: list[str] = field(default_factory=list)

    @property
    def variables(self) -> set[str]:
        return {self.taken_from.get(name, name) for name in self.adds}


@translates("ScriptValueMod", row_by_row=True)
def javascript(step: Draft) -> None:
    """`javascript` with `library: kettle`. Not E4X, most Java classes, files or databases."""
    settings, before = step.settings, step.fields
    settings.ignore("optimizationLevel", "languageVersion")
    is_compatible = settings.flag("compatible", default=True) and not step.file.is_hop
    scripts, others = _scripts(settings)
    reading, tabs = _read(scripts, others)
    reading.check_support(list(before))
    if ScriptReading([scripts.get("end", "")]).calls("putRow"):
        raise Untranslatable("its end script makes rows")
    results, fields = _results(step)
    _check_copies(step, reading, results)
    params = read_variables(reading, step.file)
    if step.file.keeps_empty_text:
        params["KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL"] = "Y"
    _note_variables(step, reading)
    options = {
        "library": "kettle_compatible" if is_compatible else "kettle",
        **{role: scripts.get(role, "") for role in ("start", "script", "end")},
        "tabs": tabs,
        "params": params,
        "field_types": _field_types(before, reading, is_compatible),
        **vars(results),
    }
    step.add("javascript", options, fields, error_code="SCR-001")


def _scripts(settings: Settings) -> tuple[dict[str, str], dict[str, str]]:
    """Those that have a role, and all the tabs by their names."""
    scripts, tabs = {}, {}
    for tab in settings.each("jsScripts/jsScript"):
        tabs[tab.text("jsScript_name")] = text = tidied(tab.text("jsScript_script"))
        if role := _ROLES.get(tab.text("jsScript_type").strip()):
            scripts[role] = text
    if only := settings.text("script"):
        return {"script": tidied(only)}, {}
    return scripts, tabs


def _read(scripts: dict[str, str], others: dict[str, str]) -> tuple[ScriptReading, dict[str, str]]:
    """The scripts together with the tabs that they load, and those tabs."""
    tabs: dict[str, str] = {}
    while True:
        reading = ScriptReading([*tabs.values(), *(scripts.get(r, "") for r in _ROLES.values())])
        loaded = [node for given in reading.calls("LoadScriptFromTab") for node in given]
        wanted = {name for node in loaded for name in reading.choices(node) or others}
        wanted |= reading.names.read - reading.names.own
        if (found := {name: text for name, text in others.items() if name in wanted}) == tabs:
            return reading, tabs
        tabs = found


def _results(step: Draft) -> tuple[_Results, Fields]:
    results, fields = _Results(), step.fields
    for each in step.settings.each("fields/field"):
        variable, kind = each.text("name"), each.choice("type", KINDS)
        if not (variable and kind):
            raise Untranslatable("a field that it makes has no name or no type")
        name, style = each.text("rename") or variable, Style()
        is_replaced = each.flag("replace")
        # Kettle replaces the field of the variable's name if there is one, which a run must tell.
        is_unsure = is_replaced and fields.is_open and variable not in fields and variable != name
        if not is_replaced:
            name = fields.unused(name)
        else:
            name = fields.name(variable if variable in fields else name)
            style = fields[name].style
            results.replaces.append(name)
        style = replace(style, kind=kind, length=each.number("length"))
        style = replace(style, precision=each.number("precision"))
        results.adds[name] = style.type
        results.taken_from |= {name: variable} if name != variable else {}
        fields = fields.without([name]) if is_unsure else fields.plus({name: style})
    return results, fields


def _field_types(fields: Fields, reading: ScriptReading, is_compatible: bool) -> dict[str, str]:
    """What scripts can tell of a field, and its column's type does not."""
    uses_row = not reading.names.read.isdisjoint({"row", "rowMeta", "getInputRowMeta"})
    types = {}
    for name, style in fields.styles.items():
        if not (uses_row or name in reading.names.all):
            continue
        if style.kind is Kind.DATE and not is_compatible:
            types[name] = "Date"
        elif is_compatible and style.kind in _PADDED and style.length > 0:
            has_places = style.kind is Kind.NUMBER and style.precision >= 0
            types[name] = f"{style.kind}({style.length}{f',{style.precision}' * has_places})"
    return types


def _check_copies(step: Draft, reading: ScriptReading, results: _Results) -> None:
    if hops.copies(step.settings) == "1":
        return
    names = reading.names
    unsure = names.read_first | ((results.variables | _STATUSES) - names.settled)
    replaced = {results.taken_from.get(name, name) for name in results.replaces}
    kept = (unsure & names.own) - set(step.fields) - replaced
    if kept or names.read & {"getProcessCount", "_step_", "_transform_", "setVariable"}:
        raise Untranslatable("each of its copies would keep variables of its own from row to row")


def _note_variables(step: Draft, reading: ScriptReading) -> None:
    for given in reading.calls("setVariable"):
        if len(given) < 3:
            continue  # Kettle fails there.
        names, scopes = reading.choices(given[0]), reading.choices(given[2])
        step.file.variables.is_open |= names is None
        reach = max(_SCOPES.get(scope, PARENT) for scope in scopes or "r")
        for name in names or ():
            step.file.sets[name] = max(reach, step.file.sets.get(name, 0))
