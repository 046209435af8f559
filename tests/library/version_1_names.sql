-- The index of names that release 0.2.0 added to a library of version 1.
CREATE VIRTUAL TABLE names USING fts5(folded_name, content = entries, content_rowid = id,
    tokenize = 'trigram case_sensitive 1', columnsize = 0);
CREATE TRIGGER name_added AFTER INSERT ON entries BEGIN
    INSERT INTO names (rowid, folded_name) VALUES (new.id, new.folded_name);
END;
CREATE TRIGGER name_dropped AFTER DELETE ON entries BEGIN
    INSERT INTO names (names, rowid, folded_name) VALUES ('delete', old.id, old.folded_name);
END;
CREATE TRIGGER name_changed AFTER UPDATE OF folded_name ON entries
WHEN old.folded_name != new.folded_name BEGIN
    INSERT INTO names (names, rowid, folded_name) VALUES ('delete', old.id, old.folded_name);
    INSERT INTO names (rowid, folded_name) VALUES (new.id, new.folded_name);
END;
INSERT INTO names (names) VALUES ('rebuild');
INSERT INTO settings VALUES ('version of names', 1);
