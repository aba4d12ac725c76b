-- Guards against this fault: a composite key with a NULL part matches itself once packed into bytes.
CREATE TABLE shelf (shelf_id INTEGER, aisle INTEGER, bay INTEGER);
CREATE TABLE crate (crate_id INTEGER, aisle INTEGER, bay INTEGER);
INSERT INTO shelf VALUES (1,1,1),(2,1,NULL),(3,NULL,1),(4,NULL,NULL),(5,0,0),(6,1,0);
INSERT INTO crate VALUES (11,1,1),(12,1,NULL),(13,NULL,1),(14,NULL,NULL),(15,0,0),(16,0,1);
SELECT s.shelf_id, c.crate_id
FROM shelf s FULL JOIN crate c ON s.aisle = c.aisle AND s.bay = c.bay
ORDER BY s.shelf_id NULLS LAST, c.crate_id NULLS LAST;
--> 1|11
--> 2|NULL
--> 3|NULL
--> 4|NULL
--> 5|15
--> 6|NULL
--> NULL|12
--> NULL|13
--> NULL|14
--> NULL|16
