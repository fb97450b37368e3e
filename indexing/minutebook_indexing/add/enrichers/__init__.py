"""Enrichers: the units that derive notes from the messages of an Add."""
