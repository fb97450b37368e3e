"""The built-in signals, one idea a module. Like a plug-in, they use public names only."""
