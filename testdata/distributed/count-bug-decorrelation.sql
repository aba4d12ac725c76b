-- Guards against this fault: a decorrelated COUNT gives NULL or drops the row where it should give zero.
CREATE TABLE hive (hive_id INTEGER, claimed INTEGER);
CREATE TABLE visit (visit_id INTEGER, hive_id INTEGER);
INSERT INTO hive VALUES (1,2),(2,0),(3,1),(4,0),(NULL,0);
INSERT INTO visit VALUES (1,1),(2,1),(3,4),(4,NULL);
SELECT h.hive_id, (SELECT COUNT(*) + 100 FROM visit v WHERE v.hive_id = h.hive_id) AS shifted
FROM hive h
WHERE h.claimed = (SELECT COUNT(*) FROM visit v WHERE v.hive_id = h.hive_id)
ORDER BY h.hive_id NULLS LAST;
--> 1|102
--> 2|100
--> NULL|100
