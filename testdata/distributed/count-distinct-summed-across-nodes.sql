-- Guards against this fault: per-node distinct counts are added although one value lives on several nodes.
CREATE TABLE loan (loan_id INTEGER, branch TEXT, member INTEGER, title INTEGER);
INSERT INTO loan VALUES (1,'hill',7,1),(2,'hill',7,2),(3,'hill',7,1),(4,'hill',8,2),(5,'hill',8,3),(6,'hill',NULL,3),(7,'quay',7,1),(8,'quay',7,1),(9,'quay',7,1),(10,'quay',7,NULL),(11,'quay',7,1),(12,'quay',7,1);
SELECT branch, COUNT(DISTINCT member) AS members, COUNT(DISTINCT title) AS titles, SUM(DISTINCT title) AS title_sum, COUNT(*) AS loans
FROM loan GROUP BY branch ORDER BY branch;
--> hill|2|3|6|6
--> quay|1|1|1|6
