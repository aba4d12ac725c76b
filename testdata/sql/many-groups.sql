CREATE TABLE line AS SELECT i / 3 AS sorted, i % 2 AS parity, (i * 7919) % 15013 AS scattered, i FROM generate_series(1, 40000) AS g(i);

-- Keys that come in order are split among workers only where morsels meet.
SELECT count(*), min(n), max(n), max(total) FROM (SELECT count(*) AS n, sum(i) AS total FROM line GROUP BY sorted) g;
--> 13334|2|3|119991
SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM line GROUP BY sorted, parity) g;
--> 26668|2

-- Order that starts again, or ends.
SELECT count(*), min(n), max(n) FROM
  (SELECT count(*) AS n FROM (SELECT sorted FROM line UNION ALL SELECT sorted + 9000 FROM line) u GROUP BY sorted) g;
--> 22334|2|6
SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM line GROUP BY CASE WHEN i < 35000 THEN sorted ELSE scattered END) g;
--> 12786|4

-- Keys that seldom repeat bypass the first table.
SELECT count(*), max(n), max(last) FROM (SELECT count(*) AS n, max('n' || i) AS last FROM line GROUP BY CAST(scattered AS BIGINT) * 1000003, parity) g;
--> 30026|2|n9999
