"""One step of a transformation, while it becomes steps of a flow."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.drafting import Entry, checked
from rowmill.importers.kettle.fields import Fields, Stream, Value
from rowmill.importers.kettle.parts import Part
from rowmill.importers.translated import Untranslatable
from rowmill.model.step import STEPS, Source

ERROR_FIELDS = ("error_count", "error_descriptions", "error_fields", "error_codes")
"""The working names of what an error hop may add to a row."""


@dataclass(frozen=True)
class Failing:
    """A step of the flow whose rejects go down the error hop."""

    entry: Entry
    source: Stream | None
    code: str
    field: str = "null::text"
    """An expression for the name of the field at fault, over a rejected row."""


@dataclass
class Draft(Part):
    """A translator reads `settings` and adds steps, each of which reads the one before it.

    A setting that is on, and that it neither reads nor ignores, makes the step a gap.
    """

    incoming: dict[str, list[Stream]]
    """What arrives by each enabled hop, by the step that it comes from."""
    targets: list[str]
    """The steps that its enabled hops lead to, apart from an error hop."""
    has_error_hop: bool = False
    entries: list[Entry] = field(default_factory=list)
    routes: dict[str, list[Stream]] | None = None
    failing: list[Failing] = field(default_factory=list)
    errors: Stream | None = None
    """For a step that makes its own error rows: the input's fields, and then ERROR_FIELDS."""
    received: Fields | None = None
    rejected: Fields | None = None
    """The fields of the rows that `failing` sends on, if they are not those received."""
    _stream: Stream | None = None

    @property
    def has_input(self) -> bool:
        return bool(self.incoming)

    def side(self, name: str) -> Stream:
        """What comes from one step. Ask before using `stream`, which is all that is left."""
        if name not in self.incoming:
            raise Untranslatable(f"no hop comes from {name!r}", "a hop that it needs is missing")
        return self.merged(self.incoming.pop(name))

    @property
    def stream(self) -> Stream:
        """The rows so far: at first, those of all the hops."""
        if self._stream is None:
            if not self.incoming:
                raise Starved
            self._stream = self.merged([each for hop in self.incoming.values() for each in hop])
            self.received = self._stream.fields
        return self._stream

    @stream.setter
    def stream(self, stream: Stream) -> None:
        self._stream = stream

    @property
    def fields(self) -> Fields:
        return self.stream.fields

    @fields.setter
    def fields(self, fields: Fields) -> None:
        self._stream = Stream(self.stream.ref, fields)

    def merged(self, streams: list[Stream]) -> Stream:
        """Kettle matches the fields of several hops by their places. Shorter rows get nulls."""
        first, *others = streams
        if not others:
            return first
        others = [self._named_as(first.fields, each) for each in others]
        widest = max((each.fields for each in (first, *others)), key=lambda each: len(each.styles))
        styles = {name: first.fields[name].style for name in first.fields}
        if not any(each.fields.is_open for each in streams):
            styles |= widest.without(styles).styles
        fields = Fields(styles, any(each.fields.is_open for each in streams))
        refs = [each.ref for each in others]
        options = {"others": refs[0] if len(refs) == 1 else refs}
        match = {"match": "position"} if fields.is_open else {}
        return self.branch(first, "union", options | match, fields)

    def _named_as(self, wanted: Fields, stream: Stream) -> Stream:
        own = stream.fields
        if wanted.is_open or own.is_open:
            return stream
        kinds = [[style.kind for style in each.styles.values()] for each in (wanted, own)]
        names = {
            old: new for old, new in zip(own, wanted, strict=False) if old.lower() != new.lower()
        }
        if (names and len(kinds[0]) != len(kinds[1])) or any(
            None not in pair and pair[0] is not pair[1] for pair in zip(*kinds, strict=False)
        ):
            raise Untranslatable("its hops bring rows of different layouts")
        return self.branch(stream, "rename", {"columns": names}, wanted) if names else stream

    def add(
        self,
        kind: str,
        options: Mapping[str, Any],
        fields: Fields | None = None,
        *,
        error_code: str | None = None,
    ) -> Stream:
        """A step of rowmill's, with its output's fields if they are others than its input's.

        Options that are None or have their defaults are left out. With an `error_code`, its
        rejects go to any error hop, so the steps before it must only have added fields.
        """
        source = None if issubclass(STEPS[kind], Source) else self.stream
        self._stream = self.branch(source, kind, options, fields)
        if error_code is not None:
            self.failing.append(Failing(self.entries[-1], source, error_code))
        return self._stream

    def branch(
        self,
        source: Stream | None,
        kind: str,
        options: Mapping[str, Any],
        fields: Fields | None = None,
    ) -> Stream:
        """As `add`, for a step that reads another stream and leaves `stream` as it is."""
        given = checked(STEPS[kind], options)
        self.entries.append(entry := Entry(kind, given, source.ref if source else None))
        numbers_clashes = "suffix" in given or kind == "javascript"
        if source and fields and not numbers_clashes and (new := fields.unproven(source.fields)):
            entry.beside["new"] = new  # Or a column of that name would be replaced in silence.
        return Stream(entry.ref, fields or (source.fields if source else Fields()))

    def derive(self, values: Mapping[str, Value], *, error_code: str | None = None) -> None:
        """Add or replace fields. Each value may use those before it."""
        fields = self.fields.plus({name: value.style for name, value in values.items()})
        changed = {
            name: value.sql
            for name, value in values.items()
            if not (name in self.fields.styles and value.sql == self.fields[name].sql)
        }
        if changed:
            self.add("derive", {"columns": changed}, fields, error_code=error_code)
        self.fields = fields

    def blame(self, field: str) -> None:
        """Name the field at fault, by an expression, for the last step with an `error_code`."""
        self.failing[-1] = replace(self.failing[-1], field=field)

    def select(self, names: Iterable[str]) -> None:
        fields = self.fields.only(names)
        if self.fields.is_open or list(fields) != list(self.fields):
            self.add("select", {"columns": list(fields)}, fields)

    def drop(self, names: Iterable[str]) -> None:
        if gone := list(dict.fromkeys(map(self.fields.name, names))):
            self.add("drop", {"columns": gone}, self.fields.without(gone))

    def rename(self, names: Mapping[str, str]) -> None:
        if changed := {old: new for old, new in names.items() if self.fields.name(old) != new}:
            self.add("rename", {"columns": changed}, self.fields.renamed(changed))

    def route(self, target: str, stream: Stream) -> None:
        """Send rows to one step. Once this is used, a hop gets only what is routed to it."""
        self.routes = self.routes or {}
        self.routes.setdefault(target, []).append(stream)

    def or_null(self, text: Value) -> Value:
        """No stream holds an empty string, unless kettle.properties tells it from null."""
        is_null = text.kind is Kind.STRING and not self.file.keeps_empty_text
        return Value(f"nullif({text}, '')", text.style) if is_null else text


class Starved(Exception):
    """The step waits for rows, and no hop brings any."""


@dataclass(frozen=True)
class Translator:
    translate: Callable[[Draft], None]
    row_by_row: bool
    """Whether several copies of the step give the rows that one would."""


TRANSLATORS: dict[str, Translator] = {}
F = TypeVar("F", bound=Callable[[Draft], None])


def translates(*types: str, row_by_row: bool = False) -> Callable[[F], F]:
    """Register a function for these types of step. Its docstring is their line in the manual."""

    def register(function: F) -> F:
        TRANSLATORS.update(dict.fromkeys(types, Translator(function, row_by_row)))
        return function

    return register
