"""DLAN, the Deep Local feature Aggregation Network."""
