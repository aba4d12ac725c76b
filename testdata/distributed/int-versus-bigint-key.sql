-- Guards against this fault: equal INTEGER and BIGINT keys hash to different nodes, or the wider key is truncated.
CREATE TABLE meter (meter_no INTEGER, site TEXT);
CREATE TABLE reading (meter_no BIGINT, kwh INTEGER);
INSERT INTO meter VALUES (-7,'a'),(-1,'b'),(0,'c'),(1,'d'),(5,'e'),(300,'f'),(70000,'g'),(2147483647,'h');
INSERT INTO reading VALUES (-7,1),(-1,2),(0,4),(1,8),(5,16),(300,32),(70000,64),(2147483647,128),(4294967297,256),(4294967295,512);
SELECT COUNT(*) AS pairs, SUM(r.kwh) AS kwh
FROM meter m JOIN reading r ON m.meter_no = r.meter_no;
--> 8|255
