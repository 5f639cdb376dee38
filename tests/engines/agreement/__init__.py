"""Random requests for one table, and what Iceberg's Java library makes of them."""
