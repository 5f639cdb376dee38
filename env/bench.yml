# The load generator, and the server that Sluice is measured against.
channels:
  - conda-forge
dependencies:
  - nginx=1.31.1
  - wrk=4.2.0
