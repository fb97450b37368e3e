"""The built-in cutters."""
