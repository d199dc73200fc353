"""What the lab calls parameters, their values and the kinds of organism."""

from typing import Any

LABELS = {
    "alpha": "Learning rate α",
    "gamma": "Discount factor γ",
    "tau": "Temperature τ",
    "fdf": "FDF form",
    "fdf_mean": "FDF mean",
    "mutation_sd": "Mutation SD",
    "n": "Organisms",
    "rng": "Seed",
}
KIND_NAMES = {
    "etbd": "ETBD",
    "q": "Q-learning",
    "sarsa": "SARSA",
    "dyna": "Dyna-Q",
    "melioration": "Melioration",
    "wsls": "Win-stay, lose-shift",
}
STRATEGIES = {"tft": "Tit-for-tat", "alld": "Always defect", "allc": "Always cooperate", "pavlov": "Pavlov"}


def label_of(name: str) -> str:
    """What a parameter is called on the page."""
    return LABELS.get(name) or name.replace("_", " ").capitalize()


def written(value: Any) -> str:
    """A parameter's value as a chart shows it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else str(value)


def players(kinds: str) -> str:
    """Kinds such as "q+tft" in words."""
    return " and ".join((KIND_NAMES | STRATEGIES).get(kind, kind) for kind in kinds.split("+"))
