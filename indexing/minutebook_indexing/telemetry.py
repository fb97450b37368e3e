"""Turns off the libraries' reports to their makers. Each reads its variable once, as it is imported."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
