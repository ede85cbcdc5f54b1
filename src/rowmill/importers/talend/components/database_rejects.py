"""What becomes of the rows that a database has taken or refused, and how they are counted."""

import re
from collections.abc import Mapping

from rowmill.importers.java.values import INT
from rowmill.importers.talend.components.shaping import reason
from rowmill.importers.talend.draft import Draft, Stream
from rowmill.importers.translated import Untranslatable

COUNT = "rows changed"
_TESTS_THE_CODE = re.compile(
    r"errorCode\s*(\.\s*(equals|startsWith|contains|matches)|[=!]=\s*\")|equals\w*\(\s*\w+\.errorCode"
)


def pass_on(node: Draft, done: Stream, *, is_counted: bool) -> None:
    """Route the rows and the rejects of the step that has done the node's work."""
    links, dies = node.outputs("REJECT"), node.settings.flag("DIE_ON_ERROR")
    given = node.rows["input_row"] if node.has_input else {}
    if links:
        _refuse_if_codes_are_tested(node)
        node.stream = done if dies else done.rejects
        if dies:
            node.add("filter", {"condition": "false"})
        known = given if dies else {**given, "errorMessage": reason(given)}
        node.project({e.name: known.get(e.name, e.type.default) for e in links[0].columns})
        node.route("REJECT", node.stream)
        node.count("NB_LINE_REJECTED")
    else:
        node.publish("NB_LINE_REJECTED", INT.default)
        if not dies:
            node.drop_rejects(done)
    node.stream = done
    if links := node.outputs("FLOW"):
        values = {e.name: given.get(e.name, e.type.default) for e in links[0].columns}
        if is_counted or list(values) != list(given):
            node.project(values)


def publish_counts(node: Draft, done: Stream, totals: Mapping[str, str]) -> None:
    """`totals` has an aggregate for each of INSERTED, UPDATED and DELETED that may not be 0."""
    columns = {}
    for what in ("INSERTED", "UPDATED", "DELETED"):
        if what not in totals:
            node.publish(f"NB_LINE_{what}", INT.default)
        elif name := node.provide(f"NB_LINE_{what}", INT):
            columns[name] = f"coalesce({totals[what]}, 0)::bigint"
    if columns:
        node.branch(node.branch(done, "group_by", {"columns": columns}), "set_variables", {})


def _refuse_if_codes_are_tested(node: Draft) -> None:
    root = node.job.process.root
    texts = root.xpath("//@value | //@expression | //@expressionFilter")
    filters = root.xpath("//*[@elementRef = 'INPUT_COLUMN' and @value = 'errorCode']")
    if any(map(_TESTS_THE_CODE.search, texts)) or any(
        each.getparent().get("name") == "CONDITIONS" for each in filters
    ):
        raise Untranslatable("the job tests the errorCode of rejects, which is not supported")
