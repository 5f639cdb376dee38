# Trino and the JDK that it needs, for tests/engines.
channels:
  - conda-forge
dependencies:
  - trino-server=434
