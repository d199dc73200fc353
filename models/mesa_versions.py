"""The differences between Mesa's versions that a model has to know."""

import copyreg
import inspect
from typing import Any

import mesa
from mesa.discrete_space import DiscreteSpace
from mesa.discrete_space.grid import Grid, pickle_gridcell

# Before Mesa 3.5, batch_run reports the step before the last, so a model must end with a step that only collects.
NEEDS_IDLE_STEP = mesa.__version__.startswith(("3.3.", "3.4."))

# Keywords that SolaraViz passes to any model that takes **kwargs.
VIEWER_KEYWORDS = ("scenario",)


def declare_seed(model: Any) -> None:
    """Show `seed` in the signature of a model class whose `__init__` passes it on among its `**kwargs`.

    From Mesa 3.4, batch_run writes its own seed, or None, to `seed` if it finds that name, and otherwise over `rng`.
    """
    _, *arguments = inspect.signature(model.__init__).parameters.values()
    if (
        arguments
        and arguments[-1].kind is arguments[-1].VAR_KEYWORD
        and "seed" not in (a.name for a in arguments)
    ):
        arguments.insert(-1, inspect.Parameter("seed", inspect.Parameter.KEYWORD_ONLY, default=None))
    model.__signature__ = inspect.Signature(arguments)


def number_agent(model: mesa.Model, agent: mesa.Agent) -> None:
    """Keep the count of agent numbers on the model, as newer versions do.

    Mesa 3.3 keeps it in a table on the Agent class. That restarts at 1 in a copied model, and holds on to every
    model that a sweep ever built.
    """
    if getattr(mesa.Agent, "_ids", {}).pop(model, None):
        agent.unique_id = model._last_agent_id = getattr(model, "_last_agent_id", 0) + 1


def mend_copy(space: DiscreteSpace) -> None:
    """Repair what copying or unpickling does to a Mesa grid."""
    cells = vars(space).get("_cells", {}).values()  # none yet, if the copying began at the space
    # A deep copy gives agents that share a cell duplicates of it, which have no neighbors.
    for cell in cells:
        for agent in cell.agents:
            agent._mesa_cell = cell
    # Mesa 3.3 gives each restored cell a class of its own, which cannot be pickled again.
    if cells and isinstance(space, Grid) and space.cell_klass not in copyreg.dispatch_table:
        copyreg.pickle(space.cell_klass, pickle_gridcell)
        for cell in cells:
            cell.__class__ = space.cell_klass
