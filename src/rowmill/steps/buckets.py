"""Buckets of time, as consecutive numbers."""

from typing import Literal

import duckdb

from rowmill.model import schema, session, sql
from rowmill.model.errors import CheckError

Unit = Literal["minute", "hour", "day", "week", "month"]
_SECONDS = {"minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_TO_MONDAY = 3 * 86_400
"""1970 began on a Thursday."""


def check_zone(zone: str) -> None:
    try:
        session.scalar(f"timezone({sql.literal(zone)}, TIMESTAMPTZ '2000-01-01 00:00:00+00')")
    except duckdb.Error:
        raise CheckError(f"no time zone {zone!r}; write one such as Europe/Paris") from None


def number(moment: str, kind: str, unit: Unit, zone: str | None) -> str:
    """SQL for the bucket of a moment. One with no zone is taken as it is written."""
    is_instant = schema.family(kind) == "instant"
    if zone and not is_instant:
        raise CheckError(
            "the time has no zone, so it cannot be put in another; "
            "say which it is in, as in timezone('UTC', column)"
        )
    local = f"timezone({sql.literal(zone or 'UTC')}, {moment})" if is_instant else moment
    if unit == "month":
        return f"CAST(year({local}) * 12 + month({local}) - 1 AS BIGINT)"
    size, since = _SECONDS[unit] * 10**6, f"epoch_us({local})"
    if is_instant and unit in ("minute", "hour"):
        # The hour that comes twice when clocks go back is two buckets.
        since = f"epoch_us({moment}) + (({since} - epoch_us({moment})) % {size} + {size}) % {size}"
    since += f" + {_TO_MONDAY * 10**6}" if unit == "week" else ""
    return f"(({since}) - (({since}) % {size} + {size}) % {size}) // {size}"


def start(bucket: str, unit: Unit, zone: str | None) -> str:
    """SQL for the time at which a bucket starts, as the zone's clocks show it."""
    if unit == "month":
        return f"make_date({bucket} // 12, {bucket} % 12 + 1, 1)"
    seconds = f"{bucket} * {_SECONDS[unit]} - {_TO_MONDAY if unit == 'week' else 0}"
    moment = f"make_timestamp(({seconds}) * 1000000)"
    if unit in ("day", "week"):
        return f"CAST({moment} AS DATE)"
    local = f"timezone({sql.literal(zone or 'UTC')}, timezone('UTC', {moment}))"
    return f"date_trunc('{unit}', {local})"
