"""The registration sheet, and the check that a server still matches it."""
