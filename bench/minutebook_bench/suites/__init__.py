"""Data to measure with: users' histories, and questions labelled with their evidence and answer."""
