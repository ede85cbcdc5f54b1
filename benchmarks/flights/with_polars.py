"""The flight job in streaming Polars, keeping order."""

import sys

import polars as pl

data, out = sys.argv[1:]


def table(name):
    return pl.scan_csv(f"{data}/{name}.csv", null_values="NA")


def looked_up(rows, name, key, **columns):
    other = table(name).select(key[1], **columns)
    return rows.join(other, left_on=key[0], right_on=key[1], how="left", maintain_order="left")


flown = (
    table("flights")
    .filter(pl.col("arr_delay").is_not_null())
    .with_columns(date=pl.date("year", "month", "day"))
)
flown = looked_up(flown, "planes", ("tailnum",) * 2, manufacturer="manufacturer", known=True)
known = looked_up(flown.filter("known"), "airlines", ("carrier",) * 2, airline="name")
known = looked_up(known, "airports", ("dest", "faa"), destination="name")
columns = ["date", "airline", "flight", "tailnum", "manufacturer", "destination", "arr_delay"]
outputs = {
    "flights": known.select(columns),
    "unknown_planes": flown.filter(pl.col("known").is_null()).select("date", "flight", "tailnum"),
    "by_airline": known.group_by("airline")
    .agg(flights=pl.len(), mean_delay=pl.col("arr_delay").mean().round(2))
    .sort("airline"),
}
sinks = [rows.sink_csv(f"{out}/{name}.csv", lazy=True) for name, rows in outputs.items()]
pl.collect_all(sinks, engine="streaming")
