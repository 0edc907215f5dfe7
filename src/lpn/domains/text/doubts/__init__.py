"""How a row differs from the examples, in the ways that make its value a guess."""
