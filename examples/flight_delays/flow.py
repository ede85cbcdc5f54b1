"""Join every departure from New York to its airline, plane and destination."""

from pathlib import Path

import rowmill as rm

SAMPLE = Path(__file__).parent / "data"


@rm.flow
def flight_delays(data: Path = SAMPLE, out: Path = Path("out")) -> rm.Outputs:
    airlines = rm.ReadCsv(data / "airlines.csv").named("airlines")
    airports = rm.ReadCsv(data / "airports.csv", nulls="NA").named("airports")
    planes = rm.ReadCsv(data / "planes.csv", nulls="NA").named("planes")
    numbers = dict.fromkeys(["year", "month", "day", "flight", "arr_delay"], "integer")

    known = (
        rm.ReadCsv(data / "flights.csv", nulls="NA", columns=numbers).named("flights")
        >> rm.Filter("arr_delay is not null")
        >> rm.Derive(date="make_date(year, month, day)")
        >> rm.Lookup(planes, "tailnum", take="manufacturer", missing="reject").named("known")
    )
    flights = (
        known
        >> rm.Lookup(airlines, "carrier", take={"name": "airline"}, missing="reject")
        >> rm.Lookup(airports, {"dest": "faa"}, take={"name": "destination"})
    )
    columns = ["date", "airline", "flight", "tailnum", "manufacturer", "destination", "arr_delay"]
    return [
        flights >> rm.Select(columns) >> rm.WriteCsv(out / "flights.csv"),
        known.rejects
        >> rm.Select("date", "flight", "tailnum")
        >> rm.WriteCsv(out / "unknown_planes.csv"),
        flights
        >> rm.GroupBy("airline", flights="count(*)", mean_delay="round(mean(arr_delay), 2)")
        >> rm.Sort("airline")
        >> rm.WriteCsv(out / "by_airline.csv"),
    ]
