"""A parameter that holds several numbers, such as the values that a learner starts from."""

from functools import lru_cache
from typing import Any

import numpy as np

from ..engine.compile.kernels import Array
from ..engine.parameters import Parameter

LARGEST = 10**12


class Numbers(Parameter):
    """One number, a list or a table, or their text: "5", "0.9 0.1" or "1 2; 3 4". None gives no numbers.

    The value is kept as text, so that it fits one cell of a table and a sweep does not take it for several values.
    """

    expected = "a number, a list such as '1 2' or a table such as '1 2; 3 4'"

    def check(self, value: Any, name: str | None = None) -> str | None:
        if value is None:
            return None
        text = (_text_of_text if isinstance(value, str) else _text_of)(self, value)
        if text is None:
            raise ValueError(self.complaint(value, name))
        return text

    def allows(self, numbers: Array) -> bool:
        """Whether the numbers suit the parameter. A subclass says more, and sets `expected` to match."""
        return True

    @staticmethod
    def array(value: Any) -> Array:
        """The numbers, with one index, or with two if there are several rows."""
        if isinstance(value, str):
            return _read(value).copy()
        numbers = np.atleast_1d(value)
        if numbers.dtype.kind not in "iuf":
            raise TypeError(f"{value!r:.80} is not made of numbers.")
        return (numbers[0] if numbers.ndim == 2 and len(numbers) == 1 else numbers).astype(float)


def _text_of(parameter: Numbers, value: Any) -> str | None:
    """The value's plain text, or None if the parameter does not take it."""
    try:
        numbers = parameter.array(value)
    except (TypeError, ValueError):
        return None
    if not numbers.size or numbers.ndim > 2 or not (abs(numbers) <= LARGEST).all():
        return None
    if not parameter.allows(numbers):
        return None
    rows = np.atleast_2d(numbers).tolist()
    return "; ".join(" ".join(repr(x).removesuffix(".0") for x in row) for row in rows)


# Every organism of a model is born with the same text.
_text_of_text = lru_cache(maxsize=32)(_text_of)


@lru_cache(maxsize=32)
def _read(text: str) -> Array:
    return Numbers.array([[float(x) for x in row.replace(",", " ").split()] for row in text.split(";")])
