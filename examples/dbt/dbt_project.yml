name: shop
version: "1.0.0"
config-version: 2
profile: shop
flags: {send_anonymous_usage_stats: false}
models:
  shop:
    staging: {+materialized: view}
    marts: {+materialized: table, +schema: mart}
