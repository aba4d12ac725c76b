-- Guards against this fault: partial averages are averaged, count NULLs, or are spoiled by a node that saw only NULLs.
CREATE TABLE rain (rain_id INTEGER, gauge TEXT, mm INTEGER);
INSERT INTO rain VALUES (1,'ridge',1),(2,'ridge',2),(3,'ridge',4),(4,'ridge',8),(5,'ridge',85),(6,'ridge',NULL),(7,'ridge',NULL),(8,'vale',NULL),(9,'vale',NULL),(10,'vale',NULL),(11,'vale',12),(12,'dry',NULL),(13,'dry',NULL);
SELECT gauge, CAST(AVG(mm) AS INTEGER) AS mean_mm, SUM(mm) AS total, MIN(mm) AS lowest, COUNT(mm) AS measured, COUNT(*) AS n
FROM rain GROUP BY gauge ORDER BY gauge;
--> dry|NULL|NULL|NULL|0|2
--> ridge|20|100|1|5|7
--> vale|12|12|12|1|4
