"""Stores conversations that were held elsewhere: Claude Code's as they go on, and earlier ones by import.

The hooks themselves are in `minutebook_hooks`. Nothing here is public but the `minutebook-capture` command.
"""
