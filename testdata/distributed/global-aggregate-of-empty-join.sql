-- Guards against this fault: an ungrouped aggregate over no rows returns no row, or one row per node.
CREATE TABLE tram (tram_id INTEGER, depot TEXT);
CREATE TABLE fault (tram_id INTEGER, minutes INTEGER);
INSERT INTO tram VALUES (1,'old'),(2,'old'),(3,'new'),(4,'new');
INSERT INTO fault VALUES (1,15),(2,30),(1,5),(9,60);
SELECT COUNT(*) AS faults, SUM(f.minutes) AS lost, MAX(f.minutes) AS worst
FROM fault f WHERE f.tram_id IN (SELECT tram_id FROM tram WHERE depot = 'new');
--> 0|NULL|NULL
