-- Guards against this fault: a subquery LIMIT is applied on each node and never again before the join.
CREATE TABLE track (track_id INTEGER, plays INTEGER);
CREATE TABLE credit (track_id INTEGER, artist TEXT);
INSERT INTO track VALUES (1,90),(2,15),(3,77),(4,42),(5,99),(6,8),(7,63),(8,31),(9,54),(10,20);
INSERT INTO credit VALUES (1,'ada'),(2,'bo'),(3,'cy'),(4,'di'),(5,'ed'),(5,'flo'),(6,'gus'),(7,'hal'),(8,'ivy'),(9,'jo'),(10,'kit');
SELECT best.track_id, c.artist
FROM (SELECT track_id FROM track ORDER BY plays DESC LIMIT 2) best
JOIN credit c ON c.track_id = best.track_id
ORDER BY best.track_id, c.artist;
--> 1|ada
--> 5|ed
--> 5|flo
