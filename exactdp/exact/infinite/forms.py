"""Linear forms in whole numbers: what an action is worth, in terms of other values."""

import math
from collections.abc import Mapping
from typing import NamedTuple


class Form(NamedTuple):
    """The sum of weights[j] * value[j], over total."""

    total: int
    weights: dict[int, int]


def substituted(form: Form, forms: Mapping[int, Form]) -> Form:
    """The form, with each value that has a form of its own replaced by that."""
    if len(form.weights) == 1:  # Most often an action that leads straight to a lottery.
        [(j, weight)] = form.weights.items()
        if weight == form.total:
            return forms.get(j, form)
    totals = [forms[j].total for j in form.weights if j in forms]
    if not totals:
        return form
    common = math.lcm(*totals)
    weights: dict[int, int] = {}
    for j, weight in form.weights.items():
        if (inner := forms.get(j)) is None:
            weights[j] = weights.get(j, 0) + weight * common
        else:
            share = weight * (common // inner.total)
            for k, its_weight in inner.weights.items():
                weights[k] = weights.get(k, 0) + share * its_weight
    return Form(form.total * common, weights)
