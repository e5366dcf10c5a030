"""The questions that the two built-in reports answer. Each study returns plain data."""
