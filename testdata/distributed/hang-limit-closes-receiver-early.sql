-- Guards against this fault: hang or leak, because LIMIT finishes while senders and an outer join still wait for each other.
CREATE TABLE digit (d INTEGER);
INSERT INTO digit VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
CREATE TABLE slot (slot_no INTEGER);
INSERT INTO slot VALUES (0),(1),(2),(3),(4),(5),(6),(99);
SELECT COUNT(*) AS taken FROM (
  SELECT s.slot_no
  FROM (SELECT a.d * 10000 + b.d * 1000 + c.d * 100 + e.d * 10 + f.d AS n
      FROM digit a CROSS JOIN digit b CROSS JOIN digit c CROSS JOIN digit e CROSS JOIN digit f) job
  RIGHT JOIN slot s ON s.slot_no = job.n % 7
  LIMIT 3) few;
--> 3
