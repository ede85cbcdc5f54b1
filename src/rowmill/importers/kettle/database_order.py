"""What a step must wait for, to find a database as it would in Kettle.

Kettle runs a script that is not for each row before any step starts, and a step sees what the
steps before it have committed. rowmill commits at the end, so each such wait is said outright.
"""

from collections.abc import Collection, Iterator

from rowmill.importers.kettle.draft import Draft
from rowmill.importers.kettle.settings import Settings

_STATEMENTS = ("ExecSQL", "ExecSql", "ExecSQLRow", "ExecSqlRow")
_WRITERS = (
    *_STATEMENTS,
    *("TableOutput", "InsertUpdate", "Update", "Delete", "CombinationLookup", "DimensionLookup"),
    *("PGBulkLoader", "MySQLBulkLoader", "MySqlBulkLoader", "OraBulkLoader", "GPBulkLoader"),
)


def after(step: Draft, *, writes: bool) -> str | list[str] | None:
    """The option `after`. Steps that write along one chain take turns without it."""
    graph = _Graph(step.file.root)
    scripts = [name for name in graph.steps if graph.is_script(name) and graph.runs(name)]
    if step.name in scripts:
        return next(reversed(scripts[: scripts.index(step.name)]), None)
    nearest = graph.nearest(step.name, _STATEMENTS if writes else _WRITERS, {step.name})
    found = [name for name in nearest if name not in scripts] or scripts[-1:]
    return found[0] if len(found) == 1 else found or None


class _Graph:
    def __init__(self, root: Settings) -> None:
        # Settings of its own, as to look at a step here is not to honour what it says.
        root = Settings(root.element)
        self.steps = {each.text("name"): each for each in root.each("step|transform")}
        self.hops = [
            (hop.text("from"), hop.text("to"), hop.flag("enabled", default=True))
            for hop in root.each("order/hop")
            if {hop.text("from"), hop.text("to")} <= set(self.steps)
        ]

    def is_script(self, name: str) -> bool:
        step = self.steps[name]
        return step.text("type").lower() == "execsql" and not step.flag("execute_each_row")

    def sources(self, name: str) -> list[str]:
        return [source for source, target, enabled in self.hops if enabled and target == name]

    def runs(self, name: str, within: tuple[str, ...] = ()) -> bool:
        step, own = self.steps[name], [hop for hop in self.hops if name in hop[:2]]
        if not (any(hop[2] for hop in own) if own else step.flag("GUI/draw", default=True)):
            return False
        is_source = self.is_script(name) or step.text("type").lower().endswith("input")
        if is_source or all(target != name for _, target, _ in own):
            return True
        return any(self.runs(s, (*within, name)) for s in self.sources(name) if s not in within)

    def nearest(self, name: str, types: Collection[str], seen: set[str]) -> Iterator[str]:
        """The last steps of these types whose rows reach a step, or for which its rows are held."""
        awaited = self.steps[name].each("steps/step/name|transforms/transform/name")
        earlier = dict.fromkeys(self.sources(name), types) | {a.text(): _WRITERS for a in awaited}
        for source, wanted in earlier.items():
            if source in seen or source not in self.steps or not self.runs(source):
                continue
            seen.add(source)
            kind = self.steps[source].text("type")
            only_reads = kind == "DimensionLookup" and not self.steps[source].flag("update")
            if kind in wanted and not only_reads:
                yield source
            else:
                yield from self.nearest(source, wanted, seen)
