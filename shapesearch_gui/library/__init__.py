"""The library: its database, indexing and search. `library.Library` is the way in."""
