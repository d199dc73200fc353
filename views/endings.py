"""Where a run ends that has no length of its own.

The scripts that users save import from this module, so it keeps its path.
"""

from ..models import Chamber, OperantModel
from .side_by_side import chambers_of

ENDLESS = 10**15


def end_with_schedule(model: OperantModel) -> bool:
    """Let the schedule that has just begun decide: the run ends when that does, or never.

    Returns whether that changed anything.
    """
    changed = False
    for chamber in chambers_of(model):
        if isinstance(chamber, Chamber) and (chamber._program.ends or chamber.ticks != ENDLESS):
            chamber.ticks, chamber.running, changed = ENDLESS, True, True
            chamber._plan_run(chamber._program, was_over=True)
    return changed
