"""What runs a model, on this machine or at a provider."""
