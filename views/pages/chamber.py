"""The Chamber page: any organism on any schedule."""

from collections.abc import Sequence

import solara

from ...agents import Organism
from ...engine.parameters import parameters_of
from ...models import Chamber
from ..components.charts import CumulativeRecord, Inside, NextBehavior, Preference, Responses, Timing
from ..components.controls import AgentGroups, Controls, Field, Intervals, Seed
from ..components.layout import Group, Groups
from ..components.records import Records
from ..components.reporters import Reporters
from ..live import LiveRun
from ..names import behavior_names
from ..page import ModelPage
from ..settings import ORGANISMS, SCHEDULES, agent_options
from ..setups import OF_SCHEDULE, Setup
from ..side_by_side import SideBySide

SESSION = ("ticks", "block")
PRESETS = {
    "conc RI 30 RI 60": "Two keys, 2 to 1",
    "conc RI 60 RI 30": "Two keys, reversed",
    "conc VI 30-s VI 60-s COD 2": "Changeover delay",
    "conc RR 5 RR 10": "Two ratios",
    "conc RI 20 RI 40 RI 80": "Three keys",
    "conc (RI 70 punish RI 20) RI 70": "Punishment",
    "conc (chain VI 60 FI 10) (chain VI 60 FI 30)": "Concurrent chains",
    "mult VI 30 EXT every 500": "Discrimination",
    "RI 30": "One key",
    "FI 30": "Fixed interval",
    "PR 5 break 300": "Progressive ratio",
    "RI 30 for 5000 ticks then EXT": "Extinction",
}
FOUR_RECORDS = {"FR 20 | VR 20 | FI 30 | VI 30": "FR, VR, FI and VI"}
RECORDS_NOTICE = (
    "The same organism begins in each chamber. All records have one scale, so a steeper line is a higher rate.",
    "Animals pause after each reinforcer on FR, speed up through each interval on FI, and are steady on VR and VI.",
)
RECORDS_TRIES = (
    "Play for some thousands of ticks, and pause. Does this agent draw the records that animals do?",
    "Choose another agent, or change a number under Notation.",
)
TIMING_NOTICE = (
    "This organism learns what a response brings at each time since a reinforcer. The dashed line is the present.",
    "The marks under the curve show when its latest reinforcers came. Beyond them, it has had little to learn from.",
)
TIMING_TRIES = (
    "Choose Fixed interval, play until the curve has formed, and lower the speed.",
    "Then type FI 60, and watch the curve move. What happens with VI 60?",
)


class LiveChamber(ModelPage):
    """A chamber's records and controls. A user's own agent or schedule gets the same page."""

    name, title, order = "chamber", "Chamber", 55
    blurb = "Any organism on any schedule, live, with its cumulative record."
    lead = "An organism, a schedule, and one behavior a tick. Changes apply from the next tick."
    notice: Sequence[str] = (
        "The share of responses follows the share of reinforcers, on average a little nearer one half.",
        "No rule says so. In ETBD, a reinforcer only pulls the population toward what earned it.",
    )
    tries: Sequence[str] = (
        "Drag Left RI to 120 while it plays, and watch preference cross over.",
        "Choose Q-learning as a second kind. Which comes closer to matching?",
    )
    setup = Setup(
        Chamber,
        {"agent": agent_options(), "schedule": SCHEDULES, "n": ORGANISMS},
        labels={"schedule": "Notation"},
    )

    def draw(self) -> solara.Element:
        if isinstance(self.live.model, SideBySide):
            self.notice, self.tries = RECORDS_NOTICE, RECORDS_TRIES
        elif isinstance(self.watched, Timing):
            self.notice, self.tries = TIMING_NOTICE, TIMING_TRIES
        return super().draw()

    def charts(self) -> list[solara.Element]:
        if isinstance(model := self.live.model, SideBySide):
            return [Records(model, _on_view(model, self.watched)).key("records")]
        return [*_organism_charts(self.live.model, self.watched), Reporters(self.live.model).key("reporters")]

    def controls(self) -> list[solara.Element]:
        live, kinds = self.live, self.setup.agents(self.live.given)
        elsewhere = {
            "shared",
            "tick_seconds",
            *SESSION,
            *(name for kind in kinds for name in parameters_of(kind)),
        }
        own = [name for name in parameters_of(self.setup.model) if name not in elsewhere]
        schedule = [*_schedule_controls(live), *Controls(live, ["tick_seconds"])]
        several = [*Controls(live, ["n"]), self.watch_control, *Controls(live, ["shared"])]
        return [
            *Groups({"Schedule": schedule, "Model": Controls(live, own)}),
            *AgentGroups(live, kinds),
            Group("Several organisms", *several, folded=True),
            Group("Run", *Controls(live, SESSION), *Seed(live)),
        ]


ChamberPage = LiveChamber.component()  # for a notebook


def _on_view(model: Chamber, watched: Organism | None) -> list[Organism]:
    """The watched organism or, if there are two kinds, one of each."""
    by_kind = [[o for o in model.organisms if type(o) is kind] for kind in dict.fromkeys(model.kinds)]
    place = next((organisms.index(watched) for organisms in by_kind if watched in organisms), None)
    if len(by_kind) == 2 and place is not None and all(place < len(organisms) for organisms in by_kind):
        return [organisms[place] for organisms in by_kind]
    return [watched] if watched else []


def _organism_charts(model: Chamber, watched: Organism | None) -> list[solara.Element]:
    """One organism's charts, or those of one of each kind side by side."""
    keys = 13 * min(max(len(behavior_names(model)), 2), 8)  # pixels for their rows
    if len(pair := _on_view(model, watched)) == 2:
        rows = ((Responses, 30 + keys), (CumulativeRecord, 128), (Preference, 118), (Inside, 118))
        return [chart(model, organism, height=height) for chart, height in rows for organism in pair]
    charts = (CumulativeRecord, Preference, Inside, NextBehavior)
    return [
        Responses(model, watched, height=36 + keys, wide=True),
        *(chart(model, watched, height=164) for chart in charts),
    ]


def _schedule_controls(live: LiveRun) -> list[solara.Element]:
    if "schedule" not in live.parameters or (schedule := live.value("schedule")) is None:
        return []
    presets = PRESETS | FOUR_RECORDS if live.setup.model is Chamber else PRESETS
    options = {live.read("schedule", text): label for text, label in presets.items()}
    options = {name: name for name in live.setup.schedules} | options
    own = [name for name in live.parameters if name.startswith(OF_SCHEDULE)]
    options.setdefault(schedule, "Your own")
    preset = Field(
        "Preset",
        "choice",
        schedule,
        lambda text: live.enter("schedule", text),
        options=[*options.items()],
        restarts=live.restarts("schedule"),
        busy=live.job.busy,
    )
    return [preset, *Controls(live, ["schedule", *own]), *Intervals(live)]
