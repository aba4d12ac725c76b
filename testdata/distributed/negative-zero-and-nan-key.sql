-- Guards against this fault: floating keys are hashed by their bits, which splits 0.0 from -0.0 and mishandles NaN.
CREATE TABLE tilt (tilt_id INTEGER, angle DOUBLE PRECISION);
CREATE TABLE notch (notch_id INTEGER, angle DOUBLE PRECISION);
INSERT INTO tilt VALUES (1,CAST('0.0' AS DOUBLE PRECISION)),(2,CAST('-0.0' AS DOUBLE PRECISION)),(3,CAST('NaN' AS DOUBLE PRECISION)),(4,CAST('NaN' AS DOUBLE PRECISION)),(5,CAST('1.5' AS DOUBLE PRECISION));
INSERT INTO notch VALUES (10,CAST('-0.0' AS DOUBLE PRECISION)),(20,CAST('NaN' AS DOUBLE PRECISION)),(30,CAST('1.5' AS DOUBLE PRECISION));
SELECT MIN(t.tilt_id) AS first_tilt, COUNT(*) AS pairs, MIN(n.notch_id) AS notch_id
FROM tilt t JOIN notch n ON t.angle = n.angle
GROUP BY t.angle ORDER BY first_tilt;
--> 1|2|10
--> 3|2|20
--> 5|1|30
