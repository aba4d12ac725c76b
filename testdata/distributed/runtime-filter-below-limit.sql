-- Guards against this fault: a runtime filter is pushed below ORDER BY with LIMIT and changes which rows are the top ones.
CREATE TABLE lap (runner INTEGER, seconds INTEGER);
CREATE TABLE club (runner INTEGER);
INSERT INTO lap VALUES (1,58),(2,51),(3,66),(4,49),(5,72),(6,54),(7,61),(8,69);
INSERT INTO club VALUES (2),(5),(8);
SELECT podium.runner, podium.seconds
FROM (SELECT runner, seconds FROM lap ORDER BY seconds LIMIT 3) podium
JOIN club c ON c.runner = podium.runner
ORDER BY podium.runner;
--> 2|51
