"""The built-in signals, one idea a module. `units.BUILT_IN` gives each its name in a profile."""
