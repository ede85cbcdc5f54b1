"""Components that only give a place to links."""

from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.items import PASSING


@component("tPrejob", "tPostjob", is_task=True)
def first_and_last(node: Draft) -> None:
    """What they start runs before, or after, all other subjobs, whatever fails."""


@component("tReplicate", PASSING, carries=True)
def replicate(node: Draft) -> None:
    """Several steps that read one stream."""
    node.conform()
