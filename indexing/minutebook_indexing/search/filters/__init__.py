"""The built-in filters. Like a plug-in, they use public names only."""
