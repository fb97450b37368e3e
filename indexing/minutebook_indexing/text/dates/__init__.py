"""Dates in text: those named outright, those relative to when they were said, and how to write them."""
