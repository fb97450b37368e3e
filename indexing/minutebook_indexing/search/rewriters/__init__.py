"""The built-in rewriters."""
