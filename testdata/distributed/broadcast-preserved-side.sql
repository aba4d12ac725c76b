-- Guards against this fault: the preserved side of a left join is broadcast, so every node pads its own unmatched copy.
CREATE TABLE harbor (harbor_id INTEGER, label TEXT);
CREATE TABLE docking (docking_id INTEGER, harbor_id INTEGER);
INSERT INTO harbor VALUES (1,'north'),(2,'south'),(3,'idle');
INSERT INTO docking VALUES (101,1),(102,1),(103,1),(104,1),(105,1),(106,1),(107,1),(108,1),(109,1),(110,1),(111,2),(112,9);
SELECT h.label, COUNT(*) AS out_rows, COUNT(d.docking_id) AS matched
FROM harbor h LEFT JOIN docking d ON d.harbor_id = h.harbor_id
GROUP BY h.label ORDER BY h.label;
--> idle|1|0
--> north|10|10
--> south|1|1
