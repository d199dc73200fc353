"""One color for each alternative, from Okabe and Ito's palette, which survives color blindness."""

from collections.abc import Sequence
from itertools import cycle

ALTERNATIVES = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
OTHER = "#999999"
COLOR_WORDS = ("blue", "orange", "green", "pink", "sky blue", "red", "yellow", "black")  # of the alternatives
USUAL_COLORS = {"on task": "blue", "disruptive": "orange"}  # wherever a classroom lists them

# Subjects and conditions take Paul Tol's muted palette, so that none is mistaken for an alternative.
GROUPS = ("#332288", "#CC6677", "#117733", "#999933", "#882255", "#44AA99", "#AA4499", "#555555")


def alternative_color(alternative: int) -> str:
    """The color of an alternative, counted from 0, or of other behavior, -1."""
    return OTHER if alternative < 0 else ALTERNATIVES[alternative % len(ALTERNATIVES)]


def colors_for(names: Sequence[str]) -> list[str]:
    """The color of each of these alternatives. One that is called "red" is red, and no other is."""
    words = dict(zip(COLOR_WORDS, ALTERNATIVES, strict=True))
    lowered = [name.lower() for name in names]
    words |= {name: words[word] for name, word in USUAL_COLORS.items() if word not in lowered}
    named = [words.get(name) for name in lowered]
    spare = cycle([color for color in ALTERNATIVES if color not in named] or ALTERNATIVES)
    return [color or next(spare) for color in named]
