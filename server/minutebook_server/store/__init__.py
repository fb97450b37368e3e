"""All the SQL. Every key, join and filter starts with the user, and no request leaves state on its connection."""
