"""HTTP: who is let in, how many at once, and the routes."""
