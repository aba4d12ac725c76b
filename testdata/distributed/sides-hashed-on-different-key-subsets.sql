-- Guards against this fault: each side is partitioned on some of the join keys, but not on the same ones.
CREATE TABLE shift (nurse INTEGER, ward INTEGER, hours INTEGER);
CREATE TABLE permit (ward INTEGER, nurse INTEGER);
INSERT INTO shift VALUES (1,30,1),(2,31,2),(3,37,4),(4,42,8),(5,44,16),(6,59,32),(7,61,64),(8,68,128),(8,68,256);
INSERT INTO permit VALUES (30,1),(31,2),(37,3),(42,4),(44,5),(59,6),(61,7),(68,8),(68,1);
SELECT COUNT(*) AS pairs, SUM(s.hours) AS hours
FROM (SELECT nurse, ward, SUM(hours) AS hours FROM shift GROUP BY nurse, ward) s
JOIN permit p ON p.ward = s.ward AND p.nurse = s.nurse;
--> 8|511
