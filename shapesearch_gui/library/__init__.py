"""The library: its catalogue, indexing and search. `library.Library` is the way in."""
