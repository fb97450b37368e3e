"""What a passage means, as far as grammar tells: the values that it states, and what it asks to have forgotten."""
