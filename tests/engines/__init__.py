"""Suites that run Apache Iceberg's Java library and query engines against Sluice."""
