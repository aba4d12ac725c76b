CREATE TABLE port (id INTEGER, name TEXT, depth INTEGER);
CREATE TABLE ship (id INTEGER, port BIGINT, tons INTEGER, flag TEXT);
INSERT INTO port VALUES (1,'east',10),(2,'west',20),(3,'idle',NULL),(NULL,'lost',5);
INSERT INTO ship VALUES (1,1,5,'a'),(2,1,15,'b'),(3,2,15,'a'),(4,2,NULL,NULL),(5,9,30,'b'),(6,NULL,10,'a'),(7,1,5,'a');

SELECT id FROM port UNION SELECT port FROM ship;
--> 1
--> 2
--> 3
--> 9
--> NULL
SELECT id FROM port UNION ALL SELECT port FROM ship WHERE id > 4;
--> 1
--> 1
--> 2
--> 3
--> 9
--> NULL
--> NULL
SELECT id FROM port INTERSECT SELECT port FROM ship;
--> 1
--> 2
--> NULL
SELECT port FROM ship EXCEPT SELECT id FROM port;
--> 9
SELECT port FROM ship INTERSECT ALL SELECT tons / 5 FROM ship;
--> 1
--> 1
--> 2
--> NULL
SELECT port FROM ship EXCEPT ALL SELECT id FROM port;
--> 1
--> 1
--> 2
--> 9

-- INTERSECT binds tighter, and ORDER BY belongs to the whole.
SELECT 9 UNION SELECT id FROM port INTERSECT SELECT 1 ORDER BY 1 DESC;
--> 9
--> 1
(SELECT id FROM ship ORDER BY id DESC LIMIT 2) UNION ALL (SELECT id FROM port ORDER BY id LIMIT 1) ORDER BY id;
--> 1
--> 6
--> 7

-- A common table that is read twice is the same rows both times.
WITH load AS (SELECT port, sum(tons) AS tons FROM ship GROUP BY port)
SELECT a.port, b.port FROM load a JOIN load b ON a.tons < b.tons WHERE b.port < 5;
--> 2|1
--> NULL|1
--> NULL|2
WITH dice AS (SELECT id, random() AS roll FROM ship)
SELECT count(*) FROM dice a JOIN dice b USING (id, roll);
--> 7

CREATE VIEW heavy (ship, tons) AS SELECT id, tons FROM ship WHERE tons > 10;
SELECT * FROM heavy JOIN (VALUES (15, 'mid'), (30, 'big')) AS size (tons, label) USING (tons);
--> 15|2|mid
--> 15|3|mid
--> 30|5|big
