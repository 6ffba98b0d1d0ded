"""From a query to a ranked, budgeted block."""
