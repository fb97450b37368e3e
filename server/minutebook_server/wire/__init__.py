"""The wire format: requests in, under the input policy, and responses out."""
