"""A Search, step by step: read, rank by the signals, rewrite, withhold, group, write, summarise."""
