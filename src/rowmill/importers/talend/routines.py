"""Calls of users' routines."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rowmill.importers.java.values import Value
from rowmill.importers.translated import Untranslatable

if TYPE_CHECKING:
    from rowmill.importers.talend.source_job import SourceJob


def call(job: "SourceJob", owner: str, method: str, arguments: Sequence[Value]) -> Value:
    raise Untranslatable(f"it calls {owner}.{method}", "it calls a routine")
