CREATE TABLE port (id INTEGER, name TEXT, depth INTEGER);
CREATE TABLE ship (id INTEGER, port BIGINT, tons INTEGER, flag TEXT);
INSERT INTO port VALUES (1,'east',10),(2,'west',20),(3,'idle',NULL),(NULL,'lost',5);
INSERT INTO ship VALUES (1,1,5,'a'),(2,1,15,'b'),(3,2,15,'a'),(4,2,NULL,NULL),(5,9,30,'b'),(6,NULL,10,'a'),(7,1,5,'a');

-- IN, ANY and ALL have three values.
SELECT name, id IN (SELECT port FROM ship), id NOT IN (SELECT port FROM ship WHERE port > 0), id IN (SELECT port FROM ship WHERE false) FROM port;
--> east|true|false|false
--> idle|NULL|true|false
--> lost|NULL|NULL|false
--> west|true|false|false
SELECT name, depth > ALL (SELECT tons FROM ship WHERE port = p.id), depth < ANY (SELECT tons FROM ship WHERE port = p.id) FROM port p;
--> east|false|true
--> idle|true|false
--> lost|true|false
--> west|NULL|NULL
SELECT id FROM ship s WHERE tons NOT IN (SELECT tons FROM ship t WHERE t.port = s.port AND t.id <> s.id);
--> 2
--> 5
--> 6
SELECT id FROM ship WHERE (port, tons) IN (SELECT id, depth - 5 FROM port);
--> 1
--> 3
--> 7

-- Under OR and CASE.
SELECT name FROM port p WHERE depth = 5 OR EXISTS (SELECT 1 FROM ship WHERE port = p.id AND flag IS NULL);
--> lost
--> west
SELECT name, CASE WHEN NOT EXISTS (SELECT 1 FROM ship WHERE port = p.id) THEN -1 ELSE (SELECT max(tons) FROM ship WHERE port = p.id) END FROM port p;
--> east|15
--> idle|-1
--> lost|-1
--> west|15

-- A scalar subquery may give one row or none.
SELECT name, (SELECT id FROM ship WHERE tons = p.depth) FROM port p WHERE depth >= 10;
--> east|6
--> west|NULL
SELECT name, (SELECT id FROM ship WHERE port = p.id) FROM port p;
--> error: more than one row returned by a subquery used as an expression

-- Correlation that is not an equality, at depth, and through other operators.
SELECT id, (SELECT count(*) FROM ship t WHERE t.tons < s.tons) FROM ship s;
--> 1|0
--> 2|3
--> 3|3
--> 4|0
--> 5|5
--> 6|2
--> 7|0
SELECT name FROM port p WHERE EXISTS
  (SELECT 1 FROM ship s WHERE s.port = p.id AND s.tons < (SELECT max(tons) FROM ship t WHERE t.flag = s.flag AND t.tons > p.depth));
--> east
SELECT name, (SELECT sum(n) FROM (SELECT tons AS n FROM ship WHERE port = p.id UNION SELECT p.depth) u) FROM port p;
--> east|30
--> idle|NULL
--> lost|5
--> west|35
SELECT name, (SELECT max(r) FROM (SELECT rank() OVER (ORDER BY tons) AS r FROM ship WHERE tons >= p.depth) w) FROM port p;
--> east|4
--> idle|NULL
--> lost|6
--> west|1
SELECT name, (SELECT id FROM ship WHERE tons > p.depth ORDER BY tons, id LIMIT 1 OFFSET 1) FROM port p;
--> east|3
--> idle|NULL
--> lost|2
--> west|NULL
SELECT name, (SELECT count(*) FROM ship WHERE port = p.id HAVING count(*) < 3) FROM port p;
--> east|NULL
--> idle|0
--> lost|0
--> west|2

-- In ON, in HAVING and in an aggregate.
SELECT p.name, s.id FROM port p LEFT JOIN ship s ON s.port = p.id AND s.tons = (SELECT min(tons) FROM ship WHERE port = p.id);
--> east|1
--> east|7
--> idle|NULL
--> lost|NULL
--> west|3
SELECT flag, count(*) FROM ship s GROUP BY flag HAVING count(*) > (SELECT count(*) FROM port WHERE name LIKE '%' || s.flag || '%');
--> NULL|1
--> a|4
--> b|2
SELECT sum((SELECT depth FROM port WHERE id = s.port)) FROM ship s;
--> 70
