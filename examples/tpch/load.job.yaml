version: 1
name: load
description: Loads the TPC-H tables from Parquet files in the project's data folder.
steps:
  - {id: lineitem_file, type: LOCAL_FILE, path: data/lineitem.parquet}
  - {id: lineitem, type: TABLE, from: [lineitem_file], table: tpch.lineitem, construct: create, truncate: true, statistics: true, vacuum: true}
  - {id: orders_file, type: LOCAL_FILE, path: data/orders.parquet}
  - {id: orders, type: TABLE, from: [orders_file], table: tpch.orders, construct: create, truncate: true, statistics: true, vacuum: true}
  - {id: customer_file, type: LOCAL_FILE, path: data/customer.parquet}
  - {id: customer, type: TABLE, from: [customer_file], table: tpch.customer, construct: create, truncate: true, statistics: true, vacuum: true}
  - {id: supplier_file, type: LOCAL_FILE, path: data/supplier.parquet}
  - {id: supplier, type: TABLE, from: [supplier_file], table: tpch.supplier, construct: create, truncate: true, statistics: true, vacuum: true}
  - {id: nation_file, type: LOCAL_FILE, path: data/nation.parquet}
  - {id: nation, type: TABLE, from: [nation_file], table: tpch.nation, construct: create, truncate: true, statistics: true, vacuum: true}
  - {id: region_file, type: LOCAL_FILE, path: data/region.parquet}
  - {id: region, type: TABLE, from: [region_file], table: tpch.region, construct: create, truncate: true, statistics: true, vacuum: true}
