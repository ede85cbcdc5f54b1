rowmill: 1
params: {database: connection, out: path}
flow:
  - read_database: {connection: "${database}", table: flights}
  - write_parquet: ${out}
