rowmill: 1
params:
  out: out
files:                # `rowmill schema FILE` proposes an entry
  orders:
    path: data/orders.csv
    columns:
      id: integer
      day: date
      item: text
      amount: decimal(18,2)
environments:         # chosen with --env
  test:
    params:
      out: out/test
