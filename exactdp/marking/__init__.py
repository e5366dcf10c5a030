"""Marking submissions: Python strategies, strategy tables and tables of values."""
