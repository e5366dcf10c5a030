"""Horizons too long to go through turn by turn: proven bounds."""
