-- Guards against this fault: an outer join stops early on a node where one input is empty and loses preserved rows.
CREATE TABLE booking (room_no INTEGER, nights INTEGER);
CREATE TABLE repair (room_no INTEGER, hours INTEGER);
CREATE TABLE room (room_no INTEGER);
INSERT INTO booking VALUES (3,2);
INSERT INTO room VALUES (1),(2),(3),(4),(5),(6),(7),(8);
SELECT COUNT(*) AS rooms, COUNT(b.nights) AS booked, COUNT(x.hours) AS repaired
FROM booking b RIGHT JOIN room r ON b.room_no = r.room_no
LEFT JOIN repair x ON x.room_no = r.room_no;
--> 8|1|0
