"""What a text states: which attribute of which subject has which value. By grammar, with no model."""
