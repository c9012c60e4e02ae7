"""Find backdoor poison in NLP training data."""
