CREATE TABLE port (id INTEGER, name TEXT, depth INTEGER);
CREATE TABLE ship (id INTEGER, port BIGINT, tons INTEGER, flag TEXT);
INSERT INTO port VALUES (1,'east',10),(2,'west',20),(3,'idle',NULL),(NULL,'lost',5);
INSERT INTO ship VALUES (1,1,5,'a'),(2,1,15,'b'),(3,2,15,'a'),(4,2,NULL,NULL),(5,9,30,'b'),(6,NULL,10,'a'),(7,1,5,'a');

SELECT id, tons FROM ship ORDER BY tons, id DESC;
--> 7|5
--> 1|5
--> 6|10
--> 3|15
--> 2|15
--> 5|30
--> 4|NULL
SELECT id FROM ship ORDER BY flag DESC NULLS LAST, -id LIMIT 4;
--> 5
--> 2
--> 7
--> 6
SELECT id FROM ship ORDER BY port NULLS FIRST, 1 OFFSET 1 ROWS FETCH FIRST 3 ROWS ONLY;
--> 1
--> 2
--> 7
SELECT id FROM ship ORDER BY id OFFSET 5;
--> 6
--> 7
SELECT count(*) FROM (SELECT * FROM ship LIMIT 3 OFFSET 5) rest;
--> 2
SELECT id FROM (SELECT id, tons FROM ship ORDER BY id LIMIT 4) early WHERE tons > 5;
--> 2
--> 3
SELECT i FROM generate_series(1, 5000) AS g(i) ORDER BY i % 1000 DESC, i LIMIT 3 OFFSET 4;
--> 4999
--> 998
--> 1998
