CREATE TABLE item (id INTEGER PRIMARY KEY, code TEXT UNIQUE, stock SMALLINT NOT NULL DEFAULT 7);
INSERT INTO item (id, code) VALUES (1, 'a'), (2, NULL), (3, NULL);
INSERT INTO item SELECT id + 10, code || 'x', stock * id FROM item;

-- A statement that fails changes nothing.
INSERT INTO item VALUES (4, 'd', 1), (1, 'e', 1);
--> error: duplicate key (id) = (1)
INSERT INTO item VALUES (5, 'f', 1), (6, 'f', 1);
--> error: duplicate key (code)
INSERT INTO item VALUES (7, 'g', NULL);
--> error: NOT NULL
UPDATE item SET stock = stock * 2000;
--> error: out of range for type SMALLINT
UPDATE item SET id = 1 WHERE id = 13;
--> error: duplicate key (id) = (1)
SELECT * FROM item;
--> 11|ax|7
--> 12|NULL|14
--> 13|NULL|21
--> 1|a|7
--> 2|NULL|7
--> 3|NULL|7

-- Every assignment reads the old row, and a condition that is NULL spares it.
UPDATE item SET id = id + 100, stock = id WHERE code <> 'a' OR id = (SELECT max(id) FROM item);
DELETE FROM item WHERE code < 'ab';
ALTER TABLE item RENAME COLUMN stock TO left_over;
ALTER TABLE item RENAME TO part;
SELECT id, code, left_over FROM part;
--> 111|ax|11
--> 113|NULL|13
--> 12|NULL|14
--> 2|NULL|7
--> 3|NULL|7
SELECT count(*) FROM part a JOIN part b USING (id);
--> 5
DELETE FROM part;
SELECT count(*) FROM part;
--> 0
