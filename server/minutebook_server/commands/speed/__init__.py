"""`minutebook bench speed`. Unlike the other benches it needs the server's insides, and so lives here."""
