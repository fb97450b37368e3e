"""Measures how well a server finds images by the text in them."""
