rowmill: 1
description: Total the orders of each item, and set bad rows aside.
params:
  out: path
  minimum: {type: decimal, default: 0}
flow:
  - name: orders
    read: orders
  - filter: amount >= $minimum
  - group_by:
      by: item
      columns: {orders: count(*), total: sum(amount)}
  - sort: total desc
  - write_csv: ${out}/totals.csv
  - from: orders.rejects
    write_csv: ${out}/bad_orders.csv
