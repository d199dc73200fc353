"""The chamber on one core: cases that nobody tuned for, and every agent, option and family of schedules."""

from collections.abc import Iterator

import peers
from measure import Job, Result, side_by_side

from operantlab.agents import Organism
from operantlab.models import Chamber, Maze

EVEN = "conc RI 70 RI 70"
EIGHT = (64, 919, 1431, 1600, 2455, 2624, 3136, 3991)


class Alternator(Organism):
    choice = 0

    def emit(self, stimulus):
        self.choice = 1 - self.choice
        return self.choice


def sessions(schedules=(EVEN,), n=10, ticks=20_500, model=Chamber, **kwargs):
    """Building the model and `run_model()`."""

    def run():
        for schedule in schedules:
            model(schedule, n=n, ticks=ticks, rng=1, **kwargs).run_model()

    return Job(run, len(schedules) * n * ticks)


def timed(case, baseline, theirs, target="", *args, seconds=3, **kwargs):
    return side_by_side(case, sessions(*args, **kwargs), baseline, theirs, "tick", target, seconds)


def untuned() -> Iterator[Result]:
    def beside_pyetbd(case, theirs, **ours):
        theirs = {"pairs": ((70, 70),), "gens": 2000} | theirs
        return timed(case, "pyetbd", peers.pyetbd(**theirs), "60×, goal 300×", **ours)

    for size in (10, 37, 500, 5000):
        theirs = {"size": size, "gens": min(2000, 500_000 // size)}
        yield beside_pyetbd(f"Population {size:,}", theirs, population_size=size, n=10 if size < 1000 else 1)
    for bits in (8, 16):
        middle = 2 ** (bits - 1)
        yield beside_pyetbd(f"{bits} bits", {"bits": bits, "lows": (middle - 41, middle)}, bits=bits)
    for rate in (0.005, 0.5):
        yield beside_pyetbd(f"Mutation rate {rate}", {"mut_rate": rate}, mutation_rate=rate)
    yield beside_pyetbd("RI 1", {"pairs": ((1,),)}, schedules=["RI 1"])
    yield beside_pyetbd("FR 1", {"pairs": ((1,),), "form": "fixed", "subtype": "ratio"}, schedules=["FR 1"])
    eight = {"pairs": ((70,) * 8,), "lows": EIGHT, "bits": 12}
    yield beside_pyetbd("Eight alternatives", eight, schedules=["conc" + " RI 70" * 8])
    yield beside_pyetbd("1 organism", {}, n=1)
    yield beside_pyetbd("100,000 organisms, 1,000 ticks", {}, n=100_000, ticks=1000)
    yield beside_pyetbd("Event log on", {}, events=True)
    yield beside_pyetbd("Shared reinforcers", {}, shared=True)


def variety() -> Iterator[Result]:
    default = sessions()
    for name, value in [
        *(("fdf", form) for form in ("uniform", "exponential")),
        *(("recombination", method) for method in ("crossover", "cloning")),
        *(("mutation", method) for method in ("per_bit", "random", "gaussian")),
        ("encoding", "gray"),
        ("landscape", "flat"),
        ("fitness_from", "emitted"),
    ]:
        yield timed(f"ETBD, {name}={value}", "default ETBD", default, "within 3×", **{name: value})
    for schedule in [
        "conc VI 70 VI 70 COD 2",
        "conc RI 35 RI 35 dependent",
        "conc FI 50 LH 20 FI 50 LH 20",
        "conc (RI 70 punish RI 20) RI 70",
        "VR 12",
        "PR 10 step 0",
        "VT 50",
        "DRL 4",
        "DRO 30",
        "RI 20 delay 3",
        "tand VI 20 FR 5",
        "mult VI 10 EXT",
        "conc (chain VI 100 FI 40) (chain VI 100 FI 40)",
        "RI 30 for 100 reinforcers then EXT for 1000 then RI 30",
    ]:
        yield timed(f"ETBD, `{schedule}`", f"`{EVEN}`", default, "within 1.5×", [schedule])
    q = sessions(agent="q", n=100)
    for agent in ("sarsa", "dyna", "melioration", "wsls"):
        yield timed(f"agent={agent}", "Q-learning", q, agent=agent, n=100)
    yield timed("Q, traces", "Q-learning", q, agent="q", n=100, trace_decay=0.9)
    yield timed("Q, epsilon-greedy", "Q-learning", q, agent="q", n=100, policy="epsilon_greedy")
    yield timed("Q, `conc RR 5 RR 10`", "Q-learning", q, schedules=["conc RR 5 RR 10"], agent="q", n=100)
    yield timed("Q, T-maze", "Q-learning", q, schedules=[None], model=Maze, agent="q", n=100)
    yield timed("Q, 1 agent", "plain Python", peers.plain_q(), agent="q", n=1)
    for n in (1, 100):
        yield timed(
            f"Agent in plain Python, n={n}", "pyetbd", peers.pyetbd(), agent=Alternator, n=n, ticks=2000
        )


def cases() -> Iterator[Result]:
    yield from untuned()
    yield from variety()
