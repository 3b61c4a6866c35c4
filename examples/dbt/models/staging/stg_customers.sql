select id as customer_id, concat_ws(' ', first_name, last_name) as name from {{ ref('raw_customers') }}
