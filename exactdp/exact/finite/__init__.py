"""Play that must stop: backward induction."""
