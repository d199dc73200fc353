"""The Clinic page: find the function of a client's problem behavior, treat it, and then learn the truth."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
import solara
from mesa.visualization.utils import update_counter

from ....analysis.colors import GROUPS
from ....engine.compile.kernels import Array
from ....schedules.phases import SESSION_SECONDS
from ...components.controls import Controls, Seed
from ...components.layout import Button, Group, Hint, Tag
from ...components.player import Player
from ...components.plot import DASHED, DOTTED, FAINT, INK, Axis, Chart, Plot
from ...live import LiveRun
from ...page import LivePage
from ...run import MesaRun
from ...settings import agent_options
from ...setups import Setup
from ...tabs import use_kept_state
from .debriefing import FUNCTIONS, PROBLEM, REDUCTION, REQUEST, debriefing, goal
from .model import UNDECIDED, Client

CONDITIONS = {"attention": "square", "escape": "triangle", "alone": "diamond", "play": "ring"}
PHASES = {"history": "Home", "resurgence": "Extinction", "renewal": "Home"}

CASE = ("analysis_sessions", "integrity")
PLANS = {
    "attention": "Teach asking for attention",
    "escape": "Teach asking for a break",
    "automatic": "Teach asking for a sensory toy",
    "nothing": "Do not treat",
}
QUESTIONS = {
    "answer": ("What is the function of the problem behavior?", FUNCTIONS),
    "plan": ("Which treatment do you choose?", PLANS),
}
METHOD = {
    "Attention": "Problem behavior gets attention.",
    "Escape": "It gets a break from demands.",
    "Alone": "Nobody is there to answer it.",
    "Play": "The control: free attention, and no demands.",
}
STORIES = {
    "": "Press Play to observe the client at home, and then to run the functional analysis.",
    "history": "At home, problem behavior sometimes gets attention and sometimes a break. Which of them matters?",
    "analysis": "The four conditions alternate. Look for a path that stays above play.",
    "baseline": "Baseline: problem behavior gets both attention and a break, and requests get nothing.",
    "training": "Training: requests get the reinforcer that you chose. As far as possible, problem behavior does not.",
    "thinning": "Thinning: it now takes 2, then 4, then 8 requests to get it.",
    "resurgence": "Extinction: requests stop working. Does the problem behavior resurge?",
    "retraining": "Retraining: every eighth request works again.",
    "renewal": "The same treatment goes on at home. Is the problem behavior renewed there?",
}
COLUMNS = ["session", "phase_name", "component_name", PROBLEM, REQUEST]
HISTORY, TREATMENT = 3, 18  # sessions for which the graph leaves room


def single_case(sessions: pd.DataFrame, room: int) -> Plot:
    """Problem behavior and requests, with no path across a phase line, on an axis with `room` for so many."""
    number, problem, request = (sessions[name].to_numpy(float) for name in ("session", PROBLEM, REQUEST))
    phase, condition = (
        sessions[name].to_numpy(object, na_value="") for name in ("phase_name", "component_name")
    )
    top = 1.25 * max(problem.max(initial=20), request.max(initial=0))
    plot = Plot(
        "The client’s sessions",
        Axis("Session", 0.4, max(room, len(number)) + 0.6),
        Axis("Responses per minute", -0.04 * top, top),
    )
    starts = np.flatnonzero(phase != np.append("", phase[:-1]))
    for start in starts:
        plot.phase_line(number[start] - 0.5, PHASES.get(phase[start], phase[start].capitalize()))

    def path(shown: Array, rate: Array, color: str, shape: str, label: str, **style: Any) -> None:
        breaks = np.searchsorted(np.flatnonzero(shown), starts)
        x, y = (np.insert(values[shown], breaks, np.nan) for values in (number, rate))
        plot.line(x, y, color, width=1.2, **style)
        plot.dots(number[shown], rate[shown], color, shape=shape, size=4.5, width=1.6, label=label)

    analysis = phase == "analysis"
    path(~analysis, problem, INK, "dot", "Problem behavior")
    for (name, shape), color in zip(CONDITIONS.items(), GROUPS, strict=False):
        path(analysis & (condition == name), problem, color, shape, f"in {name}")
    if (treated := ~analysis & (phase != "history")).any():
        path(treated, request, FAINT, "cross", "Requests", dash=DOTTED)
    if (training := phase == "training").any():
        ends, label = (number[training][0] - 0.5, plot.x.high), f"{REDUCTION}% below baseline"
        plot.line(ends, goal(sessions), FAINT, width=1, dash=DASHED, label=label)
    return plot


def _question(client: Client, name: str, act: Callable[[str, str], None]) -> list[solara.Element]:
    """The question that sets one of the client's parameters, and a button for each answer."""
    (question, options), chosen = QUESTIONS[name], getattr(client, name)
    buttons = [
        Button(label, partial(act, name, key), pressed=key == chosen) for key, label in options.items()
    ]
    return [
        Tag("p", "lab-story", question),
        Tag("div", "lab-row", *buttons, role="group", **{"aria-label": question}),
    ]


@solara.component
def Case(live: LiveRun, act: Callable[[str, str], None]) -> solara.Element:
    """The graph, over what the present phase does, the questions, or the truth."""
    update_counter.get()
    client = live.model
    sessions = client.sessions() if client.tick else pd.DataFrame(columns=COLUMNS)

    if client.awaits_plan:
        parts = _question(client, "answer", act)
        if client.answer != UNDECIDED:
            parts += _question(client, "plan", act)
    elif client.closed:
        truth, *more = debriefing(client, sessions)
        parts = [
            Tag("p", "lab-story", Tag("strong", "", truth)),
            *(Tag("p", "lab-story", line) for line in more),
        ]
        parts.append(Tag("div", "lab-row", Button("Next client", live.reseed)))
    else:
        parts = [Tag("p", "lab-story", STORIES[sessions["phase_name"].iloc[-1] if client.tick else ""])]
    room = HISTORY + len(CONDITIONS) * client.analysis_sessions
    if client.plan != UNDECIDED and not client.closed:
        room += TREATMENT
    return Tag(
        "div",
        "lab-through",
        Chart(single_case(sessions, room), height=300, wide=True),
        Tag("div", "lab-panel lab-wide lab-questions", *parts, **{"aria-live": "polite"}),
    )


def _clock(run: MesaRun) -> str:
    part = " of the assessment" if run.model.plan == UNDECIDED else ""
    return f"Session {run.tick // SESSION_SECONDS}{part}"


class ClinicPage(LivePage):
    """One client, from the analysis to the tests for relapse."""

    name, title, order, group = "clinic", "Clinic", 52, "Learn"
    blurb = "Run a functional analysis, name the function, and choose the treatment."
    lead = "Find out what maintains a virtual client’s problem behavior, and treat it. The truth comes at the end."
    notice = (
        "Behavior that reinforces itself stays high in every condition, and nobody can withhold its reinforcer.",
        "The client is a model of our own. It is no evidence about people.",
    )
    tries = (
        "Press Reset, and give the same client a treatment for the wrong function.",
        "Lower the integrity, so that the therapist makes mistakes.",
    )
    setup = Setup(
        Client,
        {"agent": agent_options(pairs=False)},
        only=CASE,
        always={},
        labels={"analysis_sessions": "Sessions of each", "integrity": "Integrity"},
        acts=("answer", "plan"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.treated, self.note_treated = use_kept_state("treated", cast(MesaRun | None, None))

    def bar(self) -> solara.Element:
        live = self.live
        # A choice of treatment starts the play again. One that a replay or a file makes does not.
        treating = bool(live.run) and live.run is self.treated
        player = Player(
            live,
            3,
            step="One session",
            unit="sessions",
            advance=lambda count: live.started.advance(SESSION_SECONDS),
            clock=_clock,
            zooms=False,
            playing=treating and not live.model.finished,
        )
        return Tag("div", "lab-through", player.key(f"treating {treating}"))

    def charts(self) -> list[solara.Element]:
        return [Case(self.live, self.act)]

    def controls(self) -> list[solara.Element]:
        method = [Hint(Tag("strong", "", f"{name}. "), text) for name, text in METHOD.items()]
        return [
            Group("Conditions of the analysis", *method),
            Group("Case", *Controls(self.live, [*CASE, "agent"])),
            Group("Client", *Seed(self.live)),
        ]

    def act(self, name: str, value: str) -> None:
        """Give the student's answer, or the treatment."""
        live = self.live
        live.perform(lambda: live.started.set(name, value) if live.model.awaits_plan else None)
        self.note_treated(live.run if name == "plan" else None)
