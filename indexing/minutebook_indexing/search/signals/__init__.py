"""The built-in signals, one idea a module."""
