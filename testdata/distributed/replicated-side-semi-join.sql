-- Guards against this fault: a replicated outer row of a semi join is emitted by every node that holds a match.
CREATE TABLE medal (medal_name TEXT, min_score INTEGER);
CREATE TABLE attempt (attempt_id INTEGER, score INTEGER);
INSERT INTO medal VALUES ('bronze',10),('silver',50),('gold',95);
INSERT INTO attempt VALUES (1,12),(2,55),(3,61),(4,18),(5,70),(6,33),(7,52),(8,90),(9,11),(10,64);
SELECT m.medal_name FROM medal m
WHERE EXISTS (SELECT 1 FROM attempt a WHERE a.score >= m.min_score)
ORDER BY m.medal_name;
--> bronze
--> silver
