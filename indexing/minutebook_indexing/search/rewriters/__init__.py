"""The built-in rewriters. Like a plug-in, they use public names only."""
