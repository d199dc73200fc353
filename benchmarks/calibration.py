"""Calibration, replay and pyetbd's files. Run alone, this prints the parameter recovery of docs/calibration.md."""

from collections.abc import Iterator
from functools import partial

from measure import Result, best, once
from scipy.stats import loguniform

from operantlab.agents import QLearner
from operantlab.batch import sample, sweep
from operantlab.batch.calibration import calibrate, recover, recovery_summary, replay
from operantlab.batch.calibration.recovery import FIVE_PAIRS
from operantlab.models import Chamber


class QInPython(QLearner):
    """Having its own `learn` takes it off the compiled path."""

    def learn(self, consequence):
        super().learn(consequence)


def cases(ticks: int = 20_000, trials: int = 1_000_000) -> Iterator[Result]:
    design = {"schedule": FIVE_PAIRS, "ticks": ticks + 500, "warmup": 500}
    subject = sweep(Chamber, design, seed=1, measure=Chamber.totals, progress=False)
    calibrate(subject, ticks=100, candidates=32, seed=1)  # compiles
    seconds = once(partial(calibrate, subject, "etbd+q", seed=1, workers=2))
    yield Result(
        "Calibrate ETBD and Q-learning to five conditions, two cores",
        seconds,
        "one minute",
        60,
        unit="subject",
        target="under a minute",
    )

    model = Chamber(agent="q", ticks=trials, events=True, rng=1)
    model.finish()
    events = model.events()
    few = events[: trials // 500]
    yield Result(
        "Replay a record through a Q-learner",
        best(partial(replay, events, "q")) / len(events),
        "the same, trial by trial from Python",
        best(partial(replay, few, QInPython)) / len(few),
        unit="trial",
        target="on the compiled path",
    )


def recovery(subjects: int = 16) -> None:
    etbd = {"mutation_rate": loguniform(0.03, 0.4), "fdf_mean": loguniform(20, 90)}
    q = {"alpha": loguniform(0.03, 0.5), "gamma": (0.1, 0.95), "tau": loguniform(0.08, 0.6)}
    designs = {
        "Q-learner, likelihood": ("q", q, {"method": "likelihood", "ticks": 1000}),
        "ETBD, preference and changeovers": ("etbd", etbd, {}),
        "Q-learner, preference and changeovers": ("q", q, {}),
    }
    for name, (agent, ranges, options) in designs.items():
        recovered = recover(agent, sample(ranges, subjects), seed=1, **options)
        print(name, recovery_summary(recovered).round(3).to_string(index=False), sep="\n", flush=True)


if __name__ == "__main__":
    recovery()
