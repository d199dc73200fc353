"""Sessions, criteria, trials and the like through each interface, and how time and memory grow with the job."""

from collections.abc import Iterator
from functools import partial

import mesa
from measure import Job, Result, by_turns, peak, side_by_side

from operantlab.batch import sweep
from operantlab.models import Chamber

FEATURES = {
    "Sessions": {"schedule": "conc VI 30 VI 60 for 30 sessions of 10 min"},
    "Sessions that reinforcers end": {"schedule": "VI 10 for 20 sessions of 40 reinforcers"},
    "A criterion": {"schedule": "conc RI 10 RI 30 for 30 sessions of 10 min or until stable 5 within 1"},
    "Short ticks": {"schedule": "VI 30 for 3 sessions of 20 min", "tick_seconds": 0.2},
    "Trials": {"schedule": "trials adjusting delay ITI 10 for 10 sessions of 30 min"},
    "Expectancy": {"schedule": "FI 30", "agent": "expectancy"},
}
GROWTH = {  # the parameters at k times the usual size
    "organisms": lambda k: {"schedule": "conc VI 30 VI 60 for 5 sessions of 5 min", "n": 30 * k},
    "ticks": lambda k: {"ticks": 20_000 * k, "n": 2},
    "sessions": lambda k: {"schedule": f"VI 10 for {30 * k} sessions of 5 min", "n": 5},
    "sessions under a criterion": lambda k: {
        "schedule": f"VI 10 for {20 * k} sessions of 5 min or until stable 9 within 0.01",
        "n": 3,
    },
}


def whole_runs(parameters, runs):
    for seed in range(runs):
        model = Chamber(**parameters, rng=seed)
        model.run_model()
        model.sessions()
    return model


def bare_ticks(parameters):
    """The first phase's schedule without sessions, for the organism-ticks of one run."""
    ticks = int(whole_runs(parameters, 1).totals().ticks.sum()) // parameters["n"]
    endless = {"schedule": parameters["schedule"].partition(" for ")[0], "ticks": 10**12}
    return Job(partial(Chamber(**parameters | endless, rng=1).advance, ticks))


def cases() -> Iterator[Result]:
    for feature, own in FEATURES.items():
        for n, runs in ((1, 10), (30, 1)):
            parameters = own | {"n": n}
            bare, seeded = bare_ticks(parameters), parameters | {"rng": range(runs)}
            quietly = {"workers": 1, "progress": False, "measure": Chamber.sessions}
            for interface, job in {
                "`run_model()` and `sessions()`": partial(whole_runs, parameters, runs),
                "`batch_run`": partial(mesa.batch_run, Chamber, seeded, display_progress=False),
                "`sweep` of `sessions`": partial(sweep, Chamber, parameters, runs, 1, **quietly),
            }.items():
                case = f"{feature}, n={n}, {interface}"
                yield side_by_side(case, Job(job, runs), "its ticks", bare, target="within 2×", seconds=0.4)
    for what, sized in GROWTH.items():
        usual, large = (partial(whole_runs, sized(k), 1) for k in (1, 10))
        seconds, larger = by_turns([usual, large], 3, 0.5)
        baseline = f"the usual size, in {peak(usual) / 1e6:.1f} MB"
        yield Result(f"10 times the {what}", larger, baseline, seconds, "run", peak(large), "within 10×")
