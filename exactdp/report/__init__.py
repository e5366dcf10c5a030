"""The report of any model, and writing a report's files."""
