"""Steps that hold rows back."""

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.kettle import hops
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_SCALES = {"milliseconds": " / 1000", "seconds": "", "minutes": " * 60", "hours": " * 3600"}
_ONLY_READ = {"TableInput", "DBLookup", "DBJoin", "TableExists", "ColumnExists", "Sequence"}
_WRITE = ("Output", "Writer", "Loader", "Mapping", "Producer")


@translates("BlockingStep", "BlockingTransform")
def blocking_step(step: Draft) -> None:
    """`wait_for`, which commits what is written before it, and `limit`"""
    step.settings.ignore("directory", "prefix", "cache_size", "compress")
    passes_all, commits = step.settings.flag("pass_all_rows"), _writes_before(step, [])
    if passes_all or commits:
        step.add("wait_for", {"commit": commits})
    if not passes_all:
        step.add("limit", {"count": 1, "last": True})


@translates("BlockUntilStepsFinish", "BlockUntilTransformsFinish", row_by_row=True)
def block_until_steps_finish(step: Draft) -> None:
    """`wait_for`, which commits what the awaited steps write"""
    listed = step.settings.each("steps/step|transforms/transform")
    step.settings.ignore("*/*/CopyNr", "*/*/copyNr")
    names = list(dict.fromkeys(each.text("name") for each in listed))
    awaited = {each.text("name") for each in hops.before(step.file, names)}
    if step.name in awaited:
        raise Untranslatable("it waits for a step that waits for its rows")
    if lacking := set(names) - awaited:
        raise Untranslatable(
            f"it waits for {min(lacking)!r}", "it waits for a step that is missing"
        )
    step.add("wait_for", {"streams": names, "commit": _writes_before(step, names)})


def _writes_before(step: Draft, awaited: list[str]) -> bool:
    """In Kettle, what a step has written is there for all to read once that step has finished."""
    return any(
        any(word in each.text("type") for word in _WRITE)
        or (each.has("connection/text()") and each.text("type") not in _ONLY_READ)
        for each in hops.before(step.file, [step.name, *awaited])
    )


@translates("Delay", row_by_row=True)
def delay(step: Draft) -> None:
    """`delay`"""
    settings = step.settings
    timeout, unit = settings.text("timeout"), settings.text("scaletime").strip().lower()
    if name := settings.text("timeout_field"):
        count = step.fields[name].to(Kind.INTEGER).sql
    elif has_variables(timeout):
        count = f"try_cast({step.file.variables.sql(timeout)} as bigint)"
    else:
        count = sql.literal(settings.number("timeout", 0))
    if count != "0":
        step.add("delay", {"seconds": count + _SCALES.get(unit, "")})
