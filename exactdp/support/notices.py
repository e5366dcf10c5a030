"""Notices: what was decided about numbers or models from elsewhere, and their user should know."""

import sys
import warnings


class ImportNotice(UserWarning):
    """Something worth knowing about a model that came from another tool, or went to one."""


def notify(message: str) -> None:
    """Warn, pointing at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("exactdp."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ImportNotice, stacklevel=level)
