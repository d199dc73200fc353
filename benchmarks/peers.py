"""What users have without operantlab. Each function returns a job whose units are organism-ticks."""

import contextlib
import io
import math
import random

import mesa
import numpy as np
from measure import Job

PHASE_1 = [(t, 140 - t) for t in range(20, 121, 10)]


def pyetbd_settings(pairs, gens, subtype="interval", form="random", lows=(471, 512), **settings):
    def side(mean, low):
        return {"mean": mean, "response_class_lower_bound": low, "response_class_upper_bound": low + 41}

    schedules = [[side(*pair) for pair in zip(means, lows, strict=False)] for means in pairs]
    kind = {"schedule_type": form, "schedule_subtype": subtype}
    return {
        "experiments": [{"file_stub": "benchmark", "gens": gens, "schedules": schedules, **kind, **settings}]
    }


def pyetbd(pairs=tuple(PHASE_1), gens=500, size=100, bits=10, **settings):
    """pyetbd's own loop, without its set-up, compile time and file writing."""
    from pyetbd.experiment_runner import ExperimentRunner
    from pyetbd.organisms import Organism

    runner = ExperimentRunner(pyetbd_settings(pairs, gens, **settings), log_progress=False)
    (experiment,) = runner._load_experiments()
    # pyetbd does not pass its pop_size and high_pheno settings on, so they are set here.
    experiment.organism = Organism(pop_size=size, high_pheno=2**bits - 1)
    experiment._create_algorithm()
    experiment.data_saver.save_data = lambda: None

    def job():
        with contextlib.redirect_stdout(io.StringIO()):
            experiment.run()

    return Job(job, gens * len(pairs))


def plain_q(trials=50_000, alpha=0.1, gamma=0.95, tau=0.1):
    """The chapter's Q-learner on conc RI 30 RI 60, as a plain Python loop."""

    def job():
        q, held, presses = [0.0, 0.0], [False, False], [0, 0]
        for _ in range(trials):
            held[0] = held[0] or random.random() < 1 / 30
            held[1] = held[1] or random.random() < 1 / 60
            lever = 0 if random.random() < 1 / (1 + math.exp((q[1] - q[0]) / tau)) else 1
            reward, held[lever] = held[lever], False
            q[lever] += alpha * (reward + gamma * max(q) - q[lever])
            presses[lever] += 1

    return Job(job, trials)


def numpy_q(n=1000, trials=3600, alpha=0.1, gamma=0.95, tau=0.1):
    """The same, with NumPy vectorized over agents."""

    def job():
        rng, agents = np.random.default_rng(1), np.arange(n)
        q, held, presses = np.zeros((2, n)), np.zeros((2, n), bool), np.zeros(n, int)
        rates = np.array([[1 / 30], [1 / 60]])
        for _ in range(trials):
            held |= rng.random((2, n)) < rates
            lever = (rng.random(n) >= 1 / (1 + np.exp((q[1] - q[0]) / tau))).astype(int)
            reward, held[lever, agents] = held[lever, agents], False
            value = q[lever, agents]
            q[lever, agents] = value + alpha * (reward + gamma * q.max(axis=0) - value)
            presses += lever

    return Job(job, n * trials)


def bare_mesa_step(steps=5000):
    """A Mesa step that does nothing but collect the chamber's columns for one agent."""
    names = ("kind", "B1", "B2", "R1", "R2", "changeovers")

    class Bare(mesa.Model):
        tick, seed, finished = 0, 1, False

        def __init__(self):
            super().__init__(rng=1)
            vars(mesa.Agent(self)).update(dict.fromkeys(names, 0))
            reporters = {name: name for name in ("tick", "seed", "finished")}
            self.datacollector = mesa.DataCollector(reporters, {name: name for name in names})

        def step(self):
            self.datacollector.collect(self)

    def job():
        model = Bare()
        for _ in range(steps):
            model.step()

    return Job(job, steps)
