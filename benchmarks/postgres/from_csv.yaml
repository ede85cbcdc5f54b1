rowmill: 1
params: {database: connection, source: path}
flow:
  - read_csv: {path: "${source}", nulls: NA}
  - write_database: {connection: "${database}", table: loaded}
