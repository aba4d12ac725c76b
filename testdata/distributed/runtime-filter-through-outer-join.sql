-- Guards against this fault: a runtime filter on COALESCE is pushed into the padded side and turns matches into padded rows.
CREATE TABLE reader (reader_id INTEGER);
CREATE TABLE pass (reader_id INTEGER, tier INTEGER);
CREATE TABLE offer (tier INTEGER, gift TEXT);
INSERT INTO reader VALUES (1),(2),(3),(4),(5),(6);
INSERT INTO pass VALUES (1,70),(2,80),(3,90),(4,80);
INSERT INTO offer VALUES (-1,'leaflet'),(70,'mug');
SELECT r.reader_id, o.gift
FROM reader r LEFT JOIN pass p ON p.reader_id = r.reader_id
JOIN offer o ON o.tier = COALESCE(p.tier, -1)
ORDER BY r.reader_id;
--> 1|mug
--> 5|leaflet
--> 6|leaflet
