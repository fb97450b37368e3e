"""The page at /ui that shows what is stored and why a result ranked. Its routes are private to that page."""
