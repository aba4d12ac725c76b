-- Guards against this fault: a join on only part of a composite shard key is run as colocated.
CREATE TABLE sowing (farm INTEGER, plot INTEGER);
CREATE TABLE harvest (farm INTEGER, plot INTEGER);
INSERT INTO sowing VALUES (1,1),(1,2),(1,3),(2,1),(2,2),(2,3),(3,1),(3,2);
INSERT INTO harvest VALUES (1,4),(1,5),(1,6),(2,4),(2,5),(3,4),(3,5),(3,6);
SELECT s.farm, COUNT(*) AS pairs
FROM sowing s JOIN harvest h ON s.farm = h.farm
GROUP BY s.farm ORDER BY s.farm;
--> 1|9
--> 2|6
--> 3|6
