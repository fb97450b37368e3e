"""`minutebook bench speed`. Unlike the other benches, it measures Minutebook alone, and fills its store directly."""
