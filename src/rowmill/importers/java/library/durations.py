"""TimeUnit, from a finer unit to a coarser one."""

from itertools import combinations

from rowmill.importers.java.rewritten import rewritten

_MILLIS = {"Milliseconds": 1, "Seconds": 1000, "Minutes": 60_000, "Hours": 3_600_000}
_MILLIS["Days"] = 24 * _MILLIS["Hours"]

rewritten(
    {
        f"TimeUnit.{fine.upper()}.to{coarse}(long)": f"a / {_MILLIS[coarse] // _MILLIS[fine]}L"
        for fine, coarse in combinations(_MILLIS, 2)
    }
)
