CREATE TABLE v (id INTEGER, big DECIMAL(38,4), day DATE, at TIMESTAMP, span INTERVAL, ok BOOLEAN, x DOUBLE PRECISION, word TEXT);
INSERT INTO v VALUES
  (1, 12345678901234567890123456.7891, '2024-02-29', '2024-02-29 23:59:59.5', '1 month', true, 1.5, 'é'),
  (2, -0.0001, '1969-12-31', '1969-12-31 00:00:00', '30 days', false, 'NaN', ''),
  (3, 12345678901234567890123456.7891, '2024-02-29', NULL, '-2 hours', NULL, '-Infinity', 'Z'),
  (4, NULL, NULL, '2024-02-29 00:00:00', NULL, true, NULL, NULL);

-- Every type crosses an exchange, groups, sorts and joins.
SELECT * FROM v ORDER BY big DESC, span;
--> 4|NULL|NULL|2024-02-29 00:00:00|NULL|true|NULL|NULL
--> 3|12345678901234567890123456.7891|2024-02-29|NULL|-02:00:00|NULL|-Infinity|Z
--> 1|12345678901234567890123456.7891|2024-02-29|2024-02-29 23:59:59.5|1 mon|true|1.5|é
--> 2|-0.0001|1969-12-31|1969-12-31 00:00:00|30 days|false|NaN|
SELECT big, day, count(*) FROM v GROUP BY big, day;
--> -0.0001|1969-12-31|1
--> 12345678901234567890123456.7891|2024-02-29|2
--> NULL|NULL|1
SELECT a.id, b.id FROM v a JOIN v b ON a.big = b.big AND a.id < b.id;
--> 1|3
SELECT a.id, b.id FROM v a JOIN v b ON a.span = b.span AND a.id < b.id;
--> 1|2
SELECT a.id, b.id FROM v a JOIN v b ON a.day = b.at;
--> 1|4
--> 2|2
--> 3|4
SELECT sum(big), min(day), max(at), max(x), min(word) FROM v;
--> 24691357802469135780246913.5781|1969-12-31|2024-02-29 23:59:59.5|NaN|
SELECT id FROM v ORDER BY x;
--> 3
--> 1
--> 2
--> 4

SELECT id, big * 2 + 1, at + span, day - DATE '2000-01-01', CAST(day + INTERVAL '1' YEAR AS DATE) FROM v;
--> 1|24691357802469135780246914.5782|2024-03-29 23:59:59.5|8825|2025-02-28
--> 2|0.9998|1970-01-30 00:00:00|-10958|1970-12-31
--> 3|24691357802469135780246914.5782|NULL|8825|2025-02-28
--> 4|NULL|NULL|NULL|NULL
SELECT -7 / 2, -7 % 2, CAST(2.5 AS INTEGER), CAST('12' AS SMALLINT) + 1, 0.1 + 0.2;
--> -3|-1|3|13|0.3
SELECT 2147483647 + id FROM v;
--> error: out of range for type INTEGER
SELECT 1 / (id - 2) FROM v;
--> error: division by zero
SELECT id, CASE WHEN id <> 2 THEN 6 / (id - 2) END FROM v;
--> 1|-6
--> 2|NULL
--> 3|6
--> 4|3
