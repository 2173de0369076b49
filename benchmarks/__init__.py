"""What docs/performance.md is measured with. Run `python -m benchmarks`."""
