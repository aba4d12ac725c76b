-- Guards against this fault: NOT IN over a partitioned subquery, whose NULL reaches only one node.
CREATE TABLE badge (badge_no INTEGER);
CREATE TABLE revoked (badge_no INTEGER);
INSERT INTO badge VALUES (1),(2),(3),(4),(5),(6),(7),(8),(9),(10),(11),(12),(13),(14),(15),(16);
INSERT INTO revoked VALUES (4),(9),(NULL);
SELECT COUNT(*) AS still_valid FROM badge
WHERE badge_no NOT IN (SELECT badge_no FROM revoked);
--> 0
