"""The Duplicates page, the Compare tab and the badges on hits."""
