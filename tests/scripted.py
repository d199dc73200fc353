"""A responder that follows a script, so that reinforcer times can be worked out by hand."""

from operantlab.agents import Organism
from operantlab.models import Chamber


class Scripted(Organism):
    """Repeats a script in which a digit is an alternative, from 1, and a dot is other behavior."""

    def __init__(self, model, script="1"):
        super().__init__(model)
        self.script, self.heard = script, []

    def emit(self, stimulus):
        mark = self.script[len(self.heard) % len(self.script)]
        return -1 if mark == "." else int(mark) - 1

    def learn(self, consequence):
        self.heard.append(consequence)


def session(schedule, script="1", ticks=30, **kwargs):
    model = Chamber(schedule, Scripted, ticks=ticks, script=script, events=True, **{"rng": 1} | kwargs)
    model.run_model()
    return model


def reinforced(schedule, script="1", ticks=30, **kwargs):
    """The ticks on which a reinforcer came."""
    events = session(schedule, script, ticks, **kwargs).events()
    return events.tick[events.reinforcers > 0].tolist()
