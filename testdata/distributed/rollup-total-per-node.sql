-- Guards against this fault: ROLLUP over input partitioned on its first column yields one grand total per node.
CREATE TABLE haul (lake INTEGER, fish INTEGER);
INSERT INTO haul VALUES (1,3),(1,4),(2,5),(3,6),(4,7),(5,8),(6,9),(7,10);
SELECT lake, SUM(fish) AS fish FROM haul
GROUP BY ROLLUP (lake) ORDER BY lake NULLS LAST;
--> 1|7
--> 2|5
--> 3|6
--> 4|7
--> 5|8
--> 6|9
--> 7|10
--> NULL|52
