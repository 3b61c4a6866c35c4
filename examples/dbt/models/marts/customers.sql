with totals as (
  select customer_id, min(order_date) as first_order, count(*) as orders, sum(amount) as lifetime_value
  from {{ ref('orders') }}
  where status <> 'returned'
  group by customer_id
)
select c.*, t.first_order, coalesce(t.orders, 0) as orders, t.lifetime_value,
  rank() over (order by t.orders desc) as place
from {{ ref('stg_customers') }} c
left join totals t on t.customer_id = c.customer_id
