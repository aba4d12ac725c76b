-- Guards against this fault: the padded side of an outer join is still taken as partitioned, giving one NULL group per node.
CREATE TABLE invite (guest INTEGER);
CREATE TABLE arrival (guest INTEGER);
INSERT INTO invite VALUES (1),(2),(3),(4),(5),(6),(7),(8),(9),(10),(11),(12);
INSERT INTO arrival VALUES (3),(8),(40);
SELECT a.guest, COUNT(*) AS n
FROM invite i FULL JOIN arrival a ON i.guest = a.guest
GROUP BY a.guest ORDER BY a.guest NULLS LAST;
--> 3|1
--> 8|1
--> 40|1
--> NULL|10
