"""A short text that tells whether two runs have come to the same result."""

from collections.abc import Mapping
from hashlib import sha256
from numbers import Real

import mesa

from ..models import OperantModel

COUNTS = r"^(AgentID|[BRP]\d+|payoff)$"  # saved runs hold fingerprints, so a new column must not change them


def fingerprint(model: mesa.Model) -> str:
    """Of one of our models, its totals. Of any other, its last reports and what it and its agents hold."""
    if isinstance(model, OperantModel):
        text = (
            model.totals().filter(regex=COUNTS).to_csv(index=False, float_format="%.6g", lineterminator=" ")
        )
    else:
        reports = getattr(getattr(model, "datacollector", None), "model_vars", {})
        held = [{name: values[-1] for name, values in reports.items() if len(values)}, vars(model)]
        held += [vars(agent) | _place(agent) for agent in model.agents]
        text = repr([_plain(values) for values in held])
    return sha256(text.encode()).hexdigest()[:16]


def _place(agent: mesa.Agent) -> dict[str, object]:
    cell = getattr(agent, "cell", None)
    places = getattr(cell, "coordinate", None), getattr(agent, "position", None), agent.pos
    return {"place": str(places)}


def _plain(values: Mapping[str, object]) -> list[str]:
    """The public numbers and texts, without the last digits, which can differ between computers."""
    return [
        value if isinstance(value, str) else f"{float(value):.6g}"
        for name, value in values.items()
        if isinstance(value, Real | str) and not str(name).startswith("_")
    ]
