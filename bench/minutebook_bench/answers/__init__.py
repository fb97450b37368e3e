"""How often a reader model answers correctly from a server's results, by the verdict of a judge model."""
