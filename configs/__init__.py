"""The built-in profiles, installed as `minutebook_configs`."""
