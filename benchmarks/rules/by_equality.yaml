rowmill: 1
params:
  data: {type: path}
  out: {type: path}
flow:
  - name: table
    read_csv: ${data}/payees.csv
  - name: payments
    read_csv: ${data}/payments.csv
  - lookup: {table: table, key: payee}
  - write_csv: ${out}/classified.csv
