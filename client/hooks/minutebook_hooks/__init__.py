"""The part of capture and recall that Claude Code waits for. The rest is `minutebook_client.capture`.

It stands outside `minutebook_client`, because httpx and the secret detectors take longer to import than a hook may
last. Only `prepared` reaches for them, once. Nothing here is public.
"""
