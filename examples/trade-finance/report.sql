-- What falls due in each month, and how much of it is paid.
SELECT to_char(due AT TIME ZONE 'UTC', 'YYYY-MM') AS month,
       count(*) AS invoices,
       sum(amount) AS amount,
       coalesce(sum(amount) FILTER (WHERE state = 'paid'), 0) AS paid
FROM reports_sealed.trade_invoices
GROUP BY month
ORDER BY month;
