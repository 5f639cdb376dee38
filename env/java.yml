# For Spark and Apache Iceberg's Java library and compatibility kit.
channels:
  - conda-forge
dependencies:
  - openjdk=21
  - maven=3.9.16
