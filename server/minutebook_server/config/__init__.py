"""The server's settings, and the reference that is written from them."""
