"""Embedders: the units that turn text into vectors."""
