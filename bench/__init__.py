"""The benchmark that `make bench` runs. docs/benchmarks.md has its method and figures."""
