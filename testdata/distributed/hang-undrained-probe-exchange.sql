-- Guards against this fault: hang, because a node with an empty build side never drains its probe exchange.
CREATE TABLE digit (d INTEGER);
INSERT INTO digit VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
CREATE TABLE winner (n INTEGER);
INSERT INTO winner VALUES (73519);
SELECT COUNT(*) AS hits, MIN(draw.n) AS n
FROM (SELECT a.d * 10000 + b.d * 1000 + c.d * 100 + e.d * 10 + f.d AS n
      FROM digit a CROSS JOIN digit b CROSS JOIN digit c CROSS JOIN digit e CROSS JOIN digit f) draw
JOIN winner w ON w.n = draw.n;
--> 1|73519
