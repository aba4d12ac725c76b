CREATE TABLE a AS SELECT i AS k FROM generate_series(1, 100) AS g(i);
CREATE TABLE b AS SELECT i AS k FROM generate_series(1, 5) AS g(i);

-- A hint that is not followed says why.
SELECT /*+ BROADCAST(a) */ count(b.k) FROM a LEFT JOIN b USING (k);
--> 5
--> notice: hint BROADCAST(a) was not used: copies of a would repeat rows of this left join
SELECT /*+ BRODCAST(b) SHUFFLE(c) */ count(*) FROM a JOIN b USING (k);
--> 5
--> notice: hint BRODCAST(b) was not used: there is no such hint; did you mean BROADCAST?
--> notice: hint SHUFFLE(c) was not used: the query has no table or alias c
SET broadcast_threshold = 5;
SELECT /*+ BROADCAST(b) */ count(*) FROM a JOIN b USING (k);
--> 5
--> notice: hint BROADCAST(b) was not used: 5 rows ≥ broadcast_threshold 5
