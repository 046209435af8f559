"""The SQLite database of a library. All SQL is here."""
