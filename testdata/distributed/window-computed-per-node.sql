-- Guards against this fault: a window function runs on each node's share with no exchange on its partition key.
CREATE TABLE bid (bid_id INTEGER, lot INTEGER, pounds INTEGER);
INSERT INTO bid VALUES (1,1,10),(2,1,14),(3,1,19),(4,1,25),(5,1,22),(6,2,300),(7,2,280),(8,2,350),(9,2,310),(10,2,290);
SELECT lot, bid_id FROM
  (SELECT lot, bid_id, ROW_NUMBER() OVER (PARTITION BY lot ORDER BY pounds DESC) AS place FROM bid) ranked
WHERE place = 1 ORDER BY lot;
--> 1|4
--> 2|8
