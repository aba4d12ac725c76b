-- Guards against this fault: hot key handling copies the preserved side, and copies that find no match are padded.
CREATE TABLE stall (stall_id INTEGER, trade TEXT);
CREATE TABLE sale (sale_id INTEGER, stall_id INTEGER, cents INTEGER);
INSERT INTO stall VALUES (1,'coffee'),(2,'maps'),(3,'rope');
INSERT INTO sale VALUES (1,1,3),(2,1,3),(3,1,3),(4,1,3),(5,1,3),(6,1,3),(7,1,3),(8,1,3),(9,1,3),(10,1,3),(11,1,3),(12,1,3),(13,1,3),(14,1,3),(15,1,900),(16,2,4);
SELECT t.trade, COUNT(*) AS out_rows, COUNT(s.sale_id) AS matched
FROM stall t LEFT JOIN sale s ON s.stall_id = t.stall_id AND s.cents > t.stall_id * 100
GROUP BY t.trade ORDER BY t.trade;
--> coffee|1|1
--> maps|1|0
--> rope|1|0
