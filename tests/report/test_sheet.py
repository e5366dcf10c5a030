"""A lecturer's own sheet."""

import pytest

from exactdp import InputError, Sheet


def test_a_repeated_label_is_refused():
    page = Sheet("Twice")
    page.question("1", "First?", 1)
    with pytest.raises(InputError, match="Question 1"):
        page.question("1", "Second?", 2)
