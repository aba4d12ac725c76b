-- Guards against this fault: hang, because an ordered receiver waits on a starved node while the hot node's buffer is full.
CREATE TABLE digit (d INTEGER);
INSERT INTO digit VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
CREATE TABLE lane (lane_no INTEGER);
INSERT INTO lane VALUES (0),(1),(2),(3),(4),(5);
SELECT l.lane_no, car.n
FROM (SELECT a.d * 10000 + b.d * 1000 + c.d * 100 + e.d * 10 + f.d AS n
      FROM digit a CROSS JOIN digit b CROSS JOIN digit c CROSS JOIN digit e CROSS JOIN digit f) car
JOIN lane l ON l.lane_no = CASE WHEN car.n < 99995 THEN 0 ELSE car.n - 99994 END
ORDER BY l.lane_no, car.n LIMIT 8 OFFSET 99992;
--> 0|99992
--> 0|99993
--> 0|99994
--> 1|99995
--> 2|99996
--> 3|99997
--> 4|99998
--> 5|99999
