"""Measurements that need Minutebook's insides, and so are not part of `minutebook bench`. They are not installed."""
