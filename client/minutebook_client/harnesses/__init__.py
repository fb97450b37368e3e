"""Arms for benchmark harnesses. An arm's module imports its harness, so it loads only where that is installed."""
