CREATE TABLE port (id INTEGER, name TEXT, depth INTEGER);
CREATE TABLE ship (id INTEGER, port BIGINT, tons INTEGER, flag TEXT);
INSERT INTO port VALUES (1,'east',10),(2,'west',20),(3,'idle',NULL),(NULL,'lost',5);
INSERT INTO ship VALUES (1,1,5,'a'),(2,1,15,'b'),(3,2,15,'a'),(4,2,NULL,NULL),(5,9,30,'b'),(6,NULL,10,'a'),(7,1,5,'a');
CREATE TABLE nothing (id INTEGER, name TEXT);

SELECT p.name, s.id FROM port p JOIN ship s ON s.port = p.id;
--> east|1
--> east|2
--> east|7
--> west|3
--> west|4
SELECT p.name, s.id FROM port p LEFT JOIN ship s ON s.port = p.id AND s.tons < p.depth;
--> east|1
--> east|7
--> idle|NULL
--> lost|NULL
--> west|3
SELECT p.name, s.id FROM port p RIGHT JOIN ship s ON s.port = p.id AND p.depth > 10;
--> NULL|1
--> NULL|2
--> NULL|5
--> NULL|6
--> NULL|7
--> west|3
--> west|4
SELECT p.name, s.id FROM port p FULL JOIN ship s ON s.port = p.id AND s.tons > 5;
--> NULL|1
--> NULL|4
--> NULL|5
--> NULL|6
--> NULL|7
--> east|2
--> idle|NULL
--> lost|NULL
--> west|3

-- USING and NATURAL show the shared column once, and a full join merges it.
SELECT * FROM port JOIN ship USING (id);
--> 1|east|10|1|5|a
--> 2|west|20|1|15|b
--> 3|idle|NULL|2|15|a
SELECT id, name, flag FROM port NATURAL FULL JOIN ship;
--> 1|east|a
--> 2|west|b
--> 3|idle|a
--> 4|NULL|NULL
--> 5|NULL|b
--> 6|NULL|a
--> 7|NULL|a
--> NULL|lost|NULL

-- Conditions other than equality.
SELECT p.name, count(s.id) FROM port p LEFT JOIN ship s ON s.tons > p.depth GROUP BY 1;
--> east|3
--> idle|0
--> lost|4
--> west|1
SELECT p.name, s.id FROM port p JOIN ship s ON s.port = p.id + 7 OR s.tons = p.depth;
--> east|6
--> lost|1
--> lost|7
--> west|5
SELECT p.name, s.id FROM port p JOIN ship s ON s.port IS NOT DISTINCT FROM p.id WHERE s.id > 3;
--> east|7
--> lost|6
--> west|4
SELECT p.name, s.id FROM port p JOIN ship s ON s.tons / 5 = p.id AND s.flag = substr(p.name, 2, 1);
--> east|1
--> east|7
SELECT count(*) FROM port, ship, port AS again;
--> 112

-- Keys of different types meet by value.
SELECT p.name, s.id FROM port p JOIN ship s ON CAST(s.tons AS DECIMAL(6,2)) = p.depth;
--> east|6
--> lost|1
--> lost|7
SELECT p.name, s.id FROM port p JOIN ship s ON CAST(s.tons AS DOUBLE PRECISION) = p.depth;
--> east|6
--> lost|1
--> lost|7

-- Outer joins do not commute with what surrounds them.
SELECT p.name, s.id, t.id FROM port p LEFT JOIN (ship s JOIN ship t ON t.id = s.id + 1 AND t.flag = 'a') ON s.port = p.id;
--> east|2|3
--> idle|NULL|NULL
--> lost|NULL|NULL
--> west|NULL|NULL
SELECT p.name, s.id, t.id FROM port p LEFT JOIN ship s ON s.port = p.id AND s.tons = 15 LEFT JOIN ship t ON t.tons = coalesce(s.tons, 30);
--> east|2|2
--> east|2|3
--> idle|NULL|5
--> lost|NULL|5
--> west|3|2
--> west|3|3
SELECT p.name FROM port p LEFT JOIN ship s ON s.port = p.id WHERE s.tons IS NULL;
--> idle
--> lost
--> west
SELECT p.name, x.one FROM port p LEFT JOIN (SELECT DISTINCT port, 1 AS one FROM ship) x ON x.port = p.id;
--> east|1
--> idle|NULL
--> lost|NULL
--> west|1

-- An empty side.
SELECT p.name, n.name FROM port p FULL JOIN nothing n ON n.id = p.id;
--> east|NULL
--> idle|NULL
--> lost|NULL
--> west|NULL
SELECT count(*) FROM nothing n JOIN port p ON n.id = p.id;
--> 0

SELECT p.name, top.id FROM port p LEFT JOIN LATERAL
  (SELECT id FROM ship WHERE port = p.id ORDER BY tons DESC NULLS LAST, id LIMIT 2) top ON true;
--> east|1
--> east|2
--> idle|NULL
--> lost|NULL
--> west|3
--> west|4
