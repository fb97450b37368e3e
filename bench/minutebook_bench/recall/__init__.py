"""How much of each question's evidence a server returns within a budget of tokens."""
