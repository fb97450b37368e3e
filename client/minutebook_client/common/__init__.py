"""What the client and the server's distribution both need, kept once.

That one installs this folder as `minutebook_common`, so that neither needs the other. Its modules therefore import
nothing of either.
"""
