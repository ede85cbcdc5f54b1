"""Sub-transformations."""

import re

from rowmill.dialects.kettle_values import Style
from rowmill.files.entries import marker
from rowmill.importers.kettle import children
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import UNKNOWN, Fields, Stream, style_of
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.translated import Untranslatable
from rowmill.model.templates import placeholders

_INPUTS = "(step|transform)[type='MappingInput']"
_TARGET = "output_step|output_transform"


@translates("MappingInput")
def mapping_input(step: Draft) -> None:
    """`incoming`. A second one is a gap."""
    if len(step.file.root.each(_INPUTS)) > 1:
        raise Untranslatable("a subflow has one input")
    step.settings.ignore("fields/select_unspecified", "select_unspecified")  # The caller sorts.
    styles = {each.text("name"): style_of(each) for each in step.settings.each("fields/field")}
    columns = {name: style.type for name, style in styles.items() if style.kind}
    declared = Fields({name: Style(style.kind) for name, style in styles.items()}, is_open=True)
    step.add("incoming", {"columns": columns}, step.file.received or declared)


@translates("MappingOutput", row_by_row=True)
def mapping_output(step: Draft) -> None:
    """An entry of `outputs`."""
    rows = step.add("pass_through", {})
    if not (step.file.root.has(_INPUTS) or step.file.outputs):
        step.branch(None, "incoming", {"columns": {}})
    step.file.outputs[_port(step.name)] = rows


@translates("Mapping", "SimpleMapping", row_by_row=True)
def mapping(step: Draft) -> None:
    """`subflow`. Several inputs, and a file that only a run can name, are gaps."""
    step.settings.ignore("allow_multiple_input", "allow_multiple_output", "runConfiguration")
    step.settings.ignore("mappings/*/mapping/description")
    found = children.child(step.file, step.name, step.settings)
    if not (child := found.file):
        raise Untranslatable("only a run can tell which file it names")
    back = _enter(step, child)
    given = _outputs_for(step.fields, child)
    options = {"flow": found.reference, "params": _params(step, child)}
    result = step.add("subflow", options, UNKNOWN)
    step.file.sets |= child.sets
    outputs = step.settings.each("mappings/output/mapping")
    for output in outputs:
        output.ignore("rename_on_output", "main_path", _TARGET)
        port = _port(output.text("input_step|input_transform"))
        if len(given) > 1 and port not in given:
            raise Untranslatable(f"it is unclear which output of {child.path.name} it takes")
        if given:
            only = Stream(result.ref, next(iter(given.values())))
            step.stream = Stream(result.port(port).ref, given[port]) if len(given) > 1 else only
        _leave(step, back)
        _leave(step, _connectors(output))
        for target in _targets(step, output, outputs) if len(outputs) > 1 else []:
            step.route(target, step.stream)


def _port(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_")


def _connectors(mapping: Settings) -> dict[str, str]:
    pairs = ((each.text("parent"), each.text("child")) for each in mapping.each("connector"))
    return {old: new for old, new in pairs if old and new}


def _enter(step: Draft, child: SourceFile) -> dict[str, str]:
    """Give the rows the names that the child wants. Gives those to take back afterwards."""
    inputs = step.settings.each("mappings/input/mapping")
    if len(inputs) > 1 or (step.has_input and not child.root.has(_INPUTS)):
        raise Untranslatable("a subflow has one input")
    if not child.root.has(f"{_INPUTS}|(step|transform)[type='MappingOutput']"):
        raise Untranslatable(f"{child.path.name} has no mapping input or output")
    if not child.root.has(_INPUTS):
        step.add("rows", {})
    back = {}
    for each in inputs:
        each.ignore("main_path", _TARGET)
        if (source := each.text("input_step|input_transform")) in step.incoming:
            step.stream = step.side(source)
        step.rename(names := _connectors(each))
        back = {new: old for old, new in names.items()} if each.flag("rename_on_output") else {}
    for spec in child.root.each(_INPUTS):
        if spec.flag("fields/select_unspecified|select_unspecified"):
            if step.fields.is_open:
                raise Untranslatable("it sorts fields by name that only a run can tell")
            first = [each.text("name") for each in spec.each("fields/field")]
            step.select([*first, *sorted(step.fields.without(first))])
    return back


def _outputs_for(rows: Fields, child: SourceFile) -> dict[str, Fields]:
    """What the child gives for these rows. Its one flow must suit them as it suits any."""
    if child.result.gaps or not child.result.content:
        return dict.fromkeys(child.outputs, UNKNOWN)
    declared = child.root.each(f"{_INPUTS}/fields/field")
    kinds = {rows.name(each.text("name")): style_of(each).kind for each in declared}
    known = {name: kinds.get(name, style.kind) for name, style in rows.styles.items()}
    plain = rows.plus({name: Style(kind) for name, kind in (known | kinds).items()})
    actual = rows.plus({n: Style(k) for n, k in kinds.items() if rows[n].kind is None})
    as_declared, as_called = (child.library.given(child, each) for each in (plain, actual))
    if as_declared.result.content != as_called.result.content:
        raise Untranslatable(
            f"{child.path.name} would treat these fields by other types or masks than it declares",
            "the types or masks of its fields differ from those that the mapping declares",
        )
    return {port: stream.fields for port, stream in as_called.outputs.items()}


def _params(step: Draft, child: SourceFile) -> dict[str, str]:
    variables, theirs = step.file.variables, child.variables
    params = {}
    if step.settings.flag("mappings/parameters/inherit_all_vars", default=True):
        for name, entry in child.result.content.get("params", {}).items():
            is_set = name in variables.declared or name not in theirs.declared
            is_own = name == "flow_folder" or (placeholders(entry["default"]) and not is_set)
            if not is_own:
                unset = theirs.used.get(name) if is_set else theirs.declared[name][0]
                params[name] = marker(variables.use(name, unset))
    for each in step.settings.each("mappings/parameters/variablemapping"):
        name, text = each.text("variable"), each.text("input")
        is_stored = theirs.is_stored_secret(name, text)
        value = step.file.password(name, text) if is_stored else variables.option(text)
        if name in child.result.content.get("params", {}):
            params[name] = value or ""
    return params


def _leave(step: Draft, names: dict[str, str]) -> None:
    """A name that the output lacks is passed over."""
    if not step.fields.is_open:
        names = {old: new for old, new in names.items() if old in step.fields}
    step.rename(names)


def _targets(step: Draft, output: Settings, outputs: list[Settings]) -> list[str]:
    if not output.flag("main_path"):
        return [output.text(_TARGET)]
    taken = {each.text(_TARGET) for each in outputs if not each.flag("main_path")}
    return [target for target in step.targets if target not in taken]
