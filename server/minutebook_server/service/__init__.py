"""What the routes and commands do to a memory. All of it runs in threads."""
