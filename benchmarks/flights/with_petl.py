"""The flight job in petl. Its tables are lazy, so each output reads the input again."""

import sys
from collections import Counter

import petl

data, out = sys.argv[1:]


def table(name):
    return petl.fromcsv(f"{data}/{name}.csv")


planes = table("planes").cut("tailnum", "manufacturer")
flown = (
    table("flights")
    .selectne("arr_delay", "NA")
    .cut("year", "month", "day", "carrier", "flight", "tailnum", "dest", "arr_delay")
    .addfield("date", lambda row: f"{row[0]}-{row[1]:0>2}-{row[2]:0>2}")
)
known = (
    flown.hashjoin(planes, key="tailnum")
    .hashjoin(table("airlines").rename("name", "airline"), key="carrier")
    .hashleftjoin(table("airports").cut("faa", "name"), lkey="dest", rkey="faa")
    .rename("name", "destination")
    .cut("date", "airline", "flight", "tailnum", "manufacturer", "destination", "arr_delay")
)
counts, totals = Counter(), Counter()
for row in known.teecsv(f"{out}/flights.csv", lineterminator="\n").data():
    counts[row[1]] += 1
    totals[row[1]] += int(row[6])
means = [(name, counts[name], round(totals[name] / counts[name], 2)) for name in sorted(counts)]
petl.tocsv([("airline", "flights", "mean_delay"), *means], f"{out}/by_airline.csv")
unknown = flown.hashantijoin(planes, key="tailnum").cut("date", "flight", "tailnum")
unknown.tocsv(f"{out}/unknown_planes.csv", lineterminator="\n")
