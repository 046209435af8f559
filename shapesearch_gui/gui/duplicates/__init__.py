"""The Duplicates page and the Compare tab."""
