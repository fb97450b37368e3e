"""A server's life, from its settings to its last log line."""
