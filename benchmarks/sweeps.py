"""`sweep`, with storage on, against `mesa.batch_run` on the same cores.

Each case is a fresh process timed from its first run to its last, so both sides pay for starting workers.
"""

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from measure import Result, once

CORES = 2
SHORT = {"schedule": "conc RI 30 RI 60", "agent": "q", "ticks": 3600}
PHASE_3 = {  # at 8 repetitions, 320 fits to the paper's 330
    "schedule": [f"conc RI {t} RI {140 - t}" for t in range(20, 121, 10)],
    "fdf_mean": [20, 40, 60, 80],
    "mutation_rate": [0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.12, 0.2, 0.5],
    "ticks": 20_500,
    "warmup": 500,
}


def cases(scale=1.0):
    """`scale` shrinks the numbers of runs, for a quick check."""
    _fresh("sweep", PHASE_3 | {"ticks": 600, "schedule": "RI 30"}, 1, 1)  # fills the compiler's cache
    _fresh("sweep", SHORT, 1, 1)
    short, long = (max(1, round(scale * repetitions)) for repetitions in (10_000, 8))
    ours, theirs = (_fresh(runner, SHORT, short, CORES)[0] for runner in ("sweep", "batch_run"))
    yield Result(f"{short:,} short runs, stored", ours, "batch_run", theirs, "sweep", target="1×, goal 2×")
    ours, theirs = (_fresh(runner, PHASE_3, long, CORES)[0] for runner in ("sweep", "batch_run"))
    yield Result("Phase 3, stored", ours, "batch_run", theirs, "sweep", target="1×")
    one_core = _fresh("sweep", PHASE_3, long, 1)[0]
    yield Result("Phase 3 on two cores", ours, "one core", one_core, "sweep", target="1.8×")
    ours, one_core = (_fresh("sweep", PHASE_3, 5 * long, cores)[0] for cores in (CORES, 1))
    yield Result("Five times Phase 3 on two cores", ours, "one core", one_core, "sweep")
    yield what_two_cores_give()


def what_two_cores_give():
    """The most that a sweep could gain here. Virtual processors often share a core, and then it is below 2."""
    from operantlab.models import Chamber

    models = [Chamber(n=16, ticks=10**12, rng=1) for _ in range(CORES)]

    def job(threads):
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda model: model.advance(3_000_000), models))

    job(CORES)
    together, apart = (once(partial(job, threads)) for threads in (CORES, 1))
    return Result("The compiled loop alone on two cores", together, "one core", apart)


def memory(runs=1_000_000):
    """Peak resident bytes of the writing process at a tenth of the runs and at all. The target is 1.5."""
    tenth, whole = (_fresh("sweep", SHORT | {"ticks": 10}, count, CORES)[1] for count in (runs // 10, runs))
    return {"tenth": tenth, "whole": whole, "ratio": whole / tenth}


def _fresh(*arguments):
    command = [sys.executable, __file__, json.dumps(arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _measure(runner, parameters, repetitions, cores):
    import mesa
    import psutil

    from operantlab.batch import seeds, sweep
    from operantlab.models import Chamber

    process, sizes = psutil.Process(), [0]

    def watch(*_):
        sizes.append(process.memory_info().rss)

    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        if runner == "sweep":
            sweep(Chamber, parameters, repetitions, 1, workers=cores, out=out, load=False, progress=watch)
        else:
            parameters["rng"] = seeds(1, repetitions)
            mesa.batch_run(Chamber, parameters, number_processes=cores, display_progress=False)
        return time.perf_counter() - start, max(sizes)


if __name__ == "__main__":
    # With no argument, the memory check, which takes minutes.
    print(json.dumps(_measure(*json.loads(sys.argv[1])) if sys.argv[1:] else memory()))
