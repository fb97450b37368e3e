"""Replays traffic shaped like a scored run, then looks for every Add that was acknowledged."""
