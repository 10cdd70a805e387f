"""Find the formula behind an experiment from as few measurements as possible."""
