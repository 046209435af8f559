"""Answer a query: embed it, find its neighbours and rank them."""
