"""A plan as text, for `rowmill check --sql`."""

import textwrap
from collections.abc import Iterator

from rowmill.engine.fusion import Fused
from rowmill.engine.layout import Branch, Layout
from rowmill.engine.planner import Plan, ancestors
from rowmill.model import schema
from rowmill.model.operations import Apply, Gather, Scan, Write


def explain(plan: Plan) -> str:
    running = ancestors([*plan.fetched, *(each for each in plan.operations if each.essential)])
    passes = Layout([each for each in plan.operations if each in running], plan.fetched).passes
    early = ancestors(plan.fetched)
    passes.sort(key=lambda root: root.last not in early)
    return "\n\n".join(
        "\n".join([f"-- Pass {number}", *_lines(root, "")]) for number, root in enumerate(passes, 1)
    )


def _lines(branch: Branch, indent: str) -> Iterator[str]:
    heading, query = _describe(branch)
    if heading:
        yield f"{indent}-- {heading}"
    if query:
        yield textwrap.indent(textwrap.dedent(query).strip() + ";", indent)
    branches = [each for each in branch.branches if any(_describe(e)[0] for e in each.walk())]
    for each in branches:
        yield from _lines(each, indent + ("    " if len(branches) > 1 else ""))


def _describe(branch: Branch) -> tuple[str | None, str | None]:
    stage, name = branch.stage, branch.last.owner.name
    if isinstance(stage, Fused):
        names = ", ".join(owner.name for owner in stage.owners)
        return (f"{names}: row by row", text) if (text := stage.shown()) else (None, None)
    if isinstance(stage, Scan):
        columns = ", ".join(c for c in branch.columns if not schema.is_hidden(c))
        return f"{name}: read {columns or 'no columns'}", None
    if isinstance(stage, Gather):
        order = f"\nORDER BY {stage.order}" if stage.order else ""
        return f"{name}: {stage.scope}", textwrap.dedent(stage.query).strip() + order
    if isinstance(stage, Write):
        return f"{name}: write", None
    if isinstance(stage, Apply) and stage.processor.is_shown:
        return f"{name}: {type(stage.processor).__name__.lstrip('_')} on Arrow, {stage.scope}", None
    return None, None
