"""Java bodies that become Python."""

from rowmill.importers.talend.draft import Draft
from rowmill.importers.translated import Untranslatable


def once(draft: Draft, code: str) -> None:
    raise Untranslatable("its Java needs Python")


def for_each_row(draft: Draft, code: str) -> None:
    raise Untranslatable("its Java needs Python")


def flex(draft: Draft, start: str, main: str, end: str) -> None:
    raise Untranslatable("its Java needs Python")
