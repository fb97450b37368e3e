"""The part of capture and recall that Claude Code waits for. The rest is `minutebook_client.capture`.

It stands outside `minutebook_client`, and imports only the standard library, because httpx and the secret detectors
take longer to import than a hook may last. Nothing here is public.
"""
