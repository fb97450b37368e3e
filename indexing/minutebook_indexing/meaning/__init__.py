"""What can be told of a passage by its form: the values that it ends in, and what it asks to have forgotten."""
