{{ config(materialized='incremental', unique_key='order_id') }}
select o.*, p.credit_card_amount, p.coupon_amount, coalesce(p.amount, 0) as amount
from {{ ref('stg_orders') }} o
left join {{ ref('order_payments') }} p using (order_id)
{% if is_incremental() %}
where o.order_date >= (select max(order_date) from {{ this }})
{% endif %}
