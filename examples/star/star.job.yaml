name: star
description: A star schema of nested orders, with sales in euros by the customer's local day.
steps:
  - {id: customers, type: LOCAL_FILE, path: data/customers.csv}
  - {id: cleaned, type: COMPONENT, from: [customers], job: clean_email}
  - id: dim_customer
    type: SCD2
    from: [cleaned]
    table: star.dim_customer
    match: [customer_id]
    overwrite: [email]
    as_of_column: changed_at
    first_effective: 1900-01-01
    id_column: customer_key

  - {id: days, type: SERIES, column: day, start: 2024-01-01, end: 2024-12-31, every: 1 day}
  - id: calendar
    type: FUNCTION
    from: [days]
    keep_input: true
    columns:
      - {name: week_start, expr: "date_trunc('week', day)"}
      - {name: weekday, expr: day_name(day)}
  - {id: dim_date, type: TABLE, from: [calendar], table: star.dim_date, construct: create, truncate: true}

  - {id: rate_sheet, type: LOCAL_FILE, path: data/rates.csv}
  - {id: rates, type: UNPIVOT, from: [rate_sheet], columns: [SEK, EUR, JPY, USD], name_column: currency, value_column: rate}

  - {id: orders, type: LOCAL_FILE, path: data/orders.jsonl}
  - id: lines
    type: FLATTEN
    from: [orders]
    column: items
    expand: $
    index_column: line
    keep_empty: false
    columns:
      - {name: sku, path: $.sku}
      - {name: quantity, path: $.quantity, type: INTEGER}
      - {name: price, path: $.price.amount, type: "DECIMAL(10,2)"}
      - {name: currency, path: $.price.currency}
  - id: sales
    type: JOIN
    from: [lines, dim_customer, rates]
    joins:
      - with: dim_customer
        type: left
        condition: $lines.customer_id = $dim_customer.customer_id AND placed_at >= eff_ts AND placed_at < exp_ts
      - with: rates
        type: asof_left
        condition: $lines.currency = $rates.currency AND placed_at >= $rates.day
    columns:
      - {name: order_id, expr: order_id}
      - {name: line, expr: line}
      - {name: customer_key, expr: customer_key}
      - {name: local_day, expr: "cast(convert_timezone(time_zone, placed_at) AS DATE)"}
      - {name: sku, expr: sku}
      - {name: quantity, expr: quantity}
      - {name: euros, expr: "round(quantity * price * rate, 2)", type: "DECIMAL(12,2)"}
  - {id: fact_sales, type: TABLE, from: [sales], table: star.fact_sales, construct: create, truncate: true}

  - id: report
    type: JOIN
    from: [fact_sales, dim_date, dim_customer]
    joins:
      - {with: dim_date, type: inner, condition: local_day = day}
      - {with: dim_customer, type: inner, condition: $fact_sales.customer_key = $dim_customer.customer_key}
    columns:
      - {name: week_start, expr: week_start}
      - {name: city, expr: city}
      - {name: euros, expr: euros}
  - id: weekly
    type: SUMMARIZE
    from: [report]
    columns:
      - {name: week_start, expr: week_start}
      - {name: city, expr: city}
      - {name: lines, expr: count(*)}
      - {name: euros, expr: sum(euros)}
  - {id: weekly_sales, type: VIEW, from: [weekly], view: star.weekly_sales}

  - id: has_strays
    type: BRANCH
    after: [fact_sales]
    condition: EXISTS (SELECT 1 FROM star.fact_sales WHERE customer_key IS NULL OR euros IS NULL)
    then: [keep_strays]
  - {id: strays, type: FILTER, from: [fact_sales], condition: customer_key IS NULL OR euros IS NULL}
  - {id: keep_strays, type: TABLE, from: [strays], after: [has_strays], table: star.stray_sales, construct: create, truncate: true}
