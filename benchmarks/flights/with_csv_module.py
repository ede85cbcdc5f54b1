"""The work of `row_function.py` as a plain loop, over dicts or over lists."""

import csv
import sys
from pathlib import Path


def with_dicts(source, target):
    reader = csv.DictReader(source)
    writer = csv.DictWriter(target, [*reader.fieldnames, "route", "status"], lineterminator="\n")
    writer.writeheader()
    for row in reader:
        delay = row["arr_delay"]
        row["route"] = f"{row['origin']}-{row['dest']}"
        row["status"] = "unknown" if delay == "NA" else "late" if int(delay) > 15 else "on time"
        writer.writerow(row)


def with_lists(source, target):
    reader, writer = csv.reader(source), csv.writer(target, lineterminator="\n")
    header = next(reader)
    origin, dest, arr_delay = map(header.index, ("origin", "dest", "arr_delay"))
    writer.writerow([*header, "route", "status"])
    for row in reader:
        delay = row[arr_delay]
        row.append(f"{row[origin]}-{row[dest]}")
        row.append("unknown" if delay == "NA" else "late" if int(delay) > 15 else "on time")
        writer.writerow(row)


rows, data, out = sys.argv[1:]
with (
    Path(data, "flights.csv").open(newline="") as source,
    Path(out, "flights.csv").open("w", newline="") as target,
):
    {"dicts": with_dicts, "lists": with_lists}[rows](source, target)
