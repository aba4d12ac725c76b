-- Guards against this fault: a replicated arm of UNION ALL is read on every node and counted once per node.
CREATE TABLE flat_fee (fee_id INTEGER, cents INTEGER);
CREATE TABLE ride_fee (fee_id INTEGER, cents INTEGER);
INSERT INTO flat_fee VALUES (1,1000),(2,5000);
INSERT INTO ride_fee VALUES (11,1),(12,2),(13,3),(14,4),(15,5),(16,6),(17,7),(18,8);
SELECT COUNT(*) AS n, SUM(cents) AS total
FROM (SELECT cents FROM flat_fee UNION ALL SELECT cents FROM ride_fee) u;
--> 10|6036
