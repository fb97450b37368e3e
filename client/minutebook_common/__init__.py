"""What the client and the server both need. Each of their distributions installs it, so neither needs the other."""
