"""A transformation as a flow: its hops, and a translator for each of its steps."""

from dataclasses import dataclass, replace

from rowmill.files.entries import remarks
from rowmill.files.yaml_writing import Block
from rowmill.importers.drafting import Naming
from rowmill.importers.kettle import error_hops, steps, surroundings
from rowmill.importers.kettle.draft import Draft, Starved
from rowmill.importers.kettle.fields import UNKNOWN, Stream
from rowmill.importers.kettle.hops import copies
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.translated import Missing, Untranslatable
from rowmill.model.errors import CheckError

_OF_EVERY_STEP = (
    *("name", "type", "description", "distribute", "copies", "GUI", "attributes"),
    *("partitioning", "target_step_partitioning", "target_transform_partitioning"),
    *("cluster_schema", "remotesteps"),
)
_TARGETS = "(send_true_to|send_false_to|cases/case/*)/text()"


@dataclass(frozen=True)
class _Hop:
    source: str
    target: str
    enabled: bool


def translate(file: SourceFile) -> None:
    _Transformation(file).translate()


class _Transformation:
    def __init__(self, file: SourceFile) -> None:
        self.file, root = file, file.root
        self.steps = {each.text("name", "unnamed"): each for each in root.each("step|transform")}
        hops = [
            _Hop(each.text("from"), each.text("to"), each.flag("enabled", default=True))
            for each in root.each("order/hop")
        ]
        self.hops = [h for h in dict.fromkeys(hops) if {h.source, h.target} <= set(self.steps)]
        self.handlers = {
            each.text("source_step|source_transform"): each
            for each in root.each("step_error_handling/error|transform_error_handling/error")
            if each.flag("is_enabled")
        }
        self.carried: dict[_Hop, list[Stream]] = {}
        self.off: set[str] = set()
        self.drafts: list[Draft] = []

    def translate(self) -> None:
        for name in self._in_order():
            self._step(name)
        entries = [(draft, entry) for draft in self.drafts for entry in draft.entries]
        naming = Naming(self.steps)
        flow = naming.flow([(draft.name, entry) for draft, entry in entries])
        for number, (draft, _) in enumerate(entries):
            self.file.result.lines["flow", number] = draft.settings.line
        for name, reason in surroundings.unhonoured(self.file):
            self.file.result.gaps.append(Missing(name, "", reason, reason))
            flow.append(Block(name=name, gap=reason))
        outputs = {port: naming.named(each.ref) for port, each in self.file.outputs.items()}
        self.file.finish(flow=flow or [Block(rows=[])], outputs=outputs)

    def _in_order(self) -> list[str]:
        """Each step after those that lead to it, and a chain of steps together."""
        ordered: dict[str, None] = {}
        ends = [name for name in self.steps if all(hop.source != name for hop in self.hops)]
        pending, entered = [*reversed([*ends, *self.steps])], set()
        while pending:
            entered.add(name := pending[-1])
            before = [h.source for h in self.hops if h.target == name and h.source not in entered]
            if before:
                pending.append(before[0])
            else:
                ordered[pending.pop()] = None
        return list(ordered)

    def _step(self, name: str) -> None:
        settings, arriving = self.steps[name], [h for h in self.hops if h.target == name]
        leaving = [hop for hop in self.hops if hop.source == name]
        handling = self.handlers.get(name)
        handler = handling and handling.text("target_step|target_transform")
        failing = next((hop for hop in leaving if hop.target == handler and hop.enabled), None)
        targets = [hop.target for hop in leaving if hop.enabled and hop.target != handler]
        live = [hop for hop in arriving if hop.enabled and hop.source not in self.off]
        hops = [*arriving, *leaving]
        runs = any(hop.enabled for hop in hops) if hops else settings.flag("GUI/draw", default=True)

        def drafted(sources: list[_Hop]) -> Draft:
            incoming = {hop.source: self.carried[hop] for hop in sources if hop in self.carried}
            return Draft(name, settings, self.file, incoming, targets, failing is not None)

        draft, errors = drafted(live), None
        try:
            if not runs:
                raise Starved
            if any(hop not in self.carried for hop in live):
                raise Untranslatable("its hops form a loop")
            errors = self._translated(draft, handling if failing else None)
            self._keep_disabled(draft, arriving)
        except Starved:
            draft = self._switched_off(drafted(arriving), arriving)
        except CheckError as error:
            draft = drafted(live)
            self._gap(draft, error)
            errors = draft.stream.port("rejects")
        self._finish(draft, leaving)
        if failing:
            self.carried[failing] = [errors or draft.stream]

    def _translated(self, draft: Draft, handling: Settings | None) -> Stream | None:
        """Gives the rows of its error hop."""
        settings, kind = draft.settings, draft.settings.text("type")
        if not (translator := steps.translators().get(kind)):
            raise Untranslatable("this type of step is not supported")
        if copies(settings) != "1" and not translator.row_by_row:
            raise Untranslatable("each of its copies would give other rows than a single one")
        translator.translate(draft)
        if any(_copies_to_each(self.steps[name], settings) for name in draft.incoming):
            raise Untranslatable("each of its copies would get every row")
        settings.ignore(*_OF_EVERY_STEP)
        if unread := list(dict.fromkeys(settings.unread())):
            raise Untranslatable(f"the setting {', '.join(unread)} is not supported")
        main = draft.stream
        own = next((entry for entry in draft.entries if entry.ref == main.ref), None)
        if own is None and (draft.targets or not draft.entries):
            draft.add("pass_through", {})
        (own or draft.entries[-1]).name = draft.name
        return error_hops.error_rows(draft, handling) if handling else None

    def _keep_disabled(self, draft: Draft, hops: list[_Hop]) -> None:
        """A disabled hop into a step that runs is a branch that is off, and that ends there."""
        for hop in hops:
            for stream in self.carried.get(hop, []) if not hop.enabled else []:
                draft.branch(stream, "when", {"condition": "false"})
                draft.entries.insert(0, draft.entries.pop())

    def _switched_off(self, draft: Draft, arriving: list[_Hop]) -> Draft:
        """A step that gets no rows is kept, behind `when: false` or as a source that is off."""
        self.off.add(draft.name)
        variables = dict(self.file.variables.used)
        for hop in arriving:
            if not hop.enabled and hop.source in draft.incoming:
                off = [draft.branch(s, "when", {"condition": "false"}) for s in self.carried[hop]]
                draft.incoming[hop.source] = off
        untouched = replace(draft, incoming=dict(draft.incoming), entries=list(draft.entries))
        with self.file.without_effects():
            try:
                self._translated(draft, None)
            except (CheckError, Starved) as error:
                draft, self.file.variables.used = untouched, variables
                self._gap(draft, error if isinstance(error, CheckError) else _NO_ROWS)
        for entry in draft.entries:
            if entry.source is None:
                entry.beside["enabled"] = False
        return draft

    def _gap(self, draft: Draft, error: CheckError) -> None:
        kind = draft.settings.text("type")
        reads = [each.ref for hop in draft.incoming.values() for each in hop]
        settings = {k: v for k, v in draft.settings.plain().items() if k not in _OF_EVERY_STEP}
        options = {"reason": error.cause, "type": kind, "reads": reads, "settings": settings}
        draft.add("gap", options, UNKNOWN)
        draft.entries[-1].name = draft.name
        summary = error.kind if isinstance(error, Untranslatable) else error.cause
        self.file.result.gaps.append(Missing(draft.name, kind, error.cause, summary))

    def _finish(self, draft: Draft, leaving: list[_Hop]) -> None:
        self.drafts.append(draft)
        main, settings = draft.stream, draft.settings
        named = next(entry for entry in draft.entries if entry.name)
        place = settings.number("GUI/xloc", 0), settings.number("GUI/yloc", 0)
        named.beside |= remarks(settings.text("description").strip() or None, place)
        routes = draft.routes
        if routes is None and len(draft.targets) > 1 and settings.flag("distribute", default=True):
            ports = [f"to_{number}" for number in range(1, len(draft.targets) + 1)]
            dealt = draft.branch(main, "distribute", {"outputs": ports})
            routes = {t: [dealt.port(p)] for t, p in zip(draft.targets, ports, strict=True)}
        for hop in leaving:
            if routes is None or hop.target in routes or hop.target not in draft.targets:
                self.carried[hop] = (routes or {}).get(hop.target, [main])
            else:
                self.carried[hop] = [draft.branch(main, "filter", {"condition": "false"})]


def _copies_to_each(source: Settings, target: Settings) -> bool:
    """Equal numbers of copies pair off, and a partitioned step gets only its own rows."""
    is_fanned = copies(target) not in ("1", "partitioned", copies(source))
    is_routed = source.text("type") in ("FilterRows", "SwitchCase") and source.has(_TARGETS)
    return is_fanned and not is_routed and not source.flag("distribute", default=True)


_NO_ROWS = Untranslatable("no hop brings it rows")
