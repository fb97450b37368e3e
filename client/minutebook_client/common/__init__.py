"""What the client and the bench both need, kept once.

The server's distribution installs this folder as `minutebook_common`, so that neither needs the other. Its modules
therefore import only the standard library.
"""
