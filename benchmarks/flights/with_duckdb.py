"""The flight job in hand-written DuckDB. Joins lose order, so rows are sorted back by rowid."""

import sys

import duckdb

data, out = sys.argv[1:]
duckdb.connect().execute(f"""
    CREATE TEMP TABLE flown AS
    SELECT make_date(year, month, day) AS date, carrier, flight, tailnum, dest, arr_delay
    FROM read_csv('{data}/flights.csv', nullstr = 'NA')
    WHERE arr_delay IS NOT NULL;

    CREATE TEMP TABLE planes AS FROM read_csv('{data}/planes.csv', nullstr = 'NA');
    CREATE TEMP TABLE airlines AS FROM read_csv('{data}/airlines.csv');
    CREATE TEMP TABLE airports AS FROM read_csv('{data}/airports.csv', nullstr = 'NA');

    CREATE TEMP VIEW known AS
    SELECT flown.rowid AS place, date, airlines.name AS airline, flight, tailnum, manufacturer,
           airports.name AS destination, arr_delay
    FROM flown JOIN planes USING (tailnum) JOIN airlines USING (carrier)
    LEFT JOIN airports ON dest = faa;

    COPY (SELECT * EXCLUDE (place) FROM known ORDER BY place) TO '{out}/flights.csv';

    COPY (SELECT date, flight, tailnum FROM flown ANTI JOIN planes USING (tailnum)
          ORDER BY flown.rowid) TO '{out}/unknown_planes.csv';

    COPY (SELECT airline, count(*) AS flights, round(avg(arr_delay), 2) AS mean_delay
          FROM known GROUP BY airline ORDER BY airline) TO '{out}/by_airline.csv';
""")
