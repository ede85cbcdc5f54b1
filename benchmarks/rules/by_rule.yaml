rowmill: 1
params:
  data: {type: path}
  out: {type: path}
flow:
  - name: table
    read_csv: ${data}/rules.csv
  - name: payments
    read_csv: ${data}/payments.csv
  - rule_lookup: {table: table, column: payee}
  - write_csv: ${out}/classified.csv
