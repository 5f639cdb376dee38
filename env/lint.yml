channels:
  - conda-forge
dependencies:
  - clang-tools=22.1.0
  - clang-22=22.1.5  # clang-tidy needs its builtin headers
