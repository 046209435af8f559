"""Collections, suggestions for tags, and saved searches. `api.Organising` is the way in."""
