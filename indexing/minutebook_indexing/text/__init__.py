"""Tools on plain strings, which know nothing of memories."""
