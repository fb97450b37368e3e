"""The built-in writers. Like a plug-in, they use public names only."""
