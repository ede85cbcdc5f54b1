"""Tables in memory."""

from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.translated import Untranslatable


@component("tHashOutput", carries=True)
def hash_output(node: Draft) -> None:
    """`write_memory`."""
    settings = node.settings
    if settings.flag("LINK_WITH") or settings.text("KEYS_MANAGEMENT", "KEEP_ALL") != "KEEP_ALL":
        raise Untranslatable("a linked tHashOutput is not supported")
    node.conform()
    options = {"table": node.name, "append": settings.flag("APPEND", default=True)}
    node.branch(node.stream, "write_memory", options)
