"""Tests any Add/Search server against the contract."""
