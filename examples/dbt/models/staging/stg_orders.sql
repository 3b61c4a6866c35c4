with source as (select * from {{ ref('raw_orders') }}),

-- The source calls a customer a user.
renamed as (select id as order_id, user_id as customer_id, order_date, status from source)

select * from renamed
