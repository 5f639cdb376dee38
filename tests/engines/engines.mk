# Suites that run Java and query engines against Sluice. Included by the top Makefile.
