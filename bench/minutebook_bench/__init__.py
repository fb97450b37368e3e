"""Measures any Add/Search server from outside, through HTTP. Its modules are private."""
