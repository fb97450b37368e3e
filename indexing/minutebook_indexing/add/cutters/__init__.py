"""The built-in cutters. Like a plug-in, they use public names only."""
