"""The pages of the built-in social models."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np
import solara
from mesa.visualization.utils import update_counter

from ...agents import Organism
from ...agents.strategies import STRATEGIES
from ...analysis.colors import ALTERNATIVES, GROUPS
from ...models import Classroom, Cooperation, Culture, Decision, Foraging, Norms, Signalling, SocialModel
from ..components.charts import LATELY, CumulativeRecord, TimeCourse, share
from ..components.group_charts import GroupRecord, KindRecord, OwnRecord, Payoffs
from ..components.plot import DASHED, DASHES, DOTTED, FAINT, INK, SHADE, Axis, Chart, Plot
from ..names import players, summary_of
from ..page import ModelPage
from ..settings import agent_options
from ..setups import OPEN_ENDED, Setup
from ..space import Scene, Space, bare_plot, census, draw_agents, scene_of

WINDOW = 300  # ticks: enough items of food for a steady share
BLOCK = 20  # ticks between two points of a reporter's chart
SURE = 0.8  # the chance with which a sender must show each color, to count as having a code
OUR_OWN = "The model is our own, and no evidence about people."
SHARE = Axis("Share of rounds", 0, 1)
FOOD = "#8a5a00"


@solara.component
def Room(model: Classroom, watched: Organism, height: int) -> solara.Element:
    """The desks, and whom the teacher is attending to."""
    update_counter.get()
    scene, teacher = scene_of(model, "The class"), model.teacher
    draw_agents(scene, model, watched, height)
    if teacher.act:
        k = model.group.index(teacher.student)
        scene.plot.text(scene.x[k], scene.y[k] + 0.39, [teacher.act], size=11, bold=True)
    return Chart(scene.plot, census(model), height)


class ClassroomPage(ModelPage):
    """Disruption takes hold, and an intervention turns it round."""

    name, title, order = "classroom", "Classroom", 60
    blurb = "Disruption takes hold in a class. Switch on an intervention and turn it round."
    lead = "The work, the teacher and the neighbors all reinforce. A switch changes only those contingencies."
    notice = (
        "A bar shows a student’s last 100 ticks, and a word the teacher’s attention. Disruption comes in bouts, "
        "which neighbors keep going.",
        "For three students in four a reprimand is attention. These are results about a model, not about children.",
    )
    tries = (
        "Switch planned ignoring on, off and on again: an ABAB design. Then lower its integrity.",
        "Play the game without its marks. Does the delayed prize do anything alone?",
    )
    setup = Setup(
        Classroom,
        {"agent": agent_options()},
        labels={
            "ignoring": "Planned ignoring",
            "differential": "Differential reinforcement",
            "noncontingent": "Noncontingent attention",
            "game": "Good Behavior Game",
            "n": "Of each kind",
        },
    )
    parameter_groups: ClassVar = {
        "Interventions": Classroom.interventions,
        "The class": ["peer_attention", "attention_seekers"],
    }
    own_charts = (Room, GroupRecord, OwnRecord, CumulativeRecord)


@solara.component
def Players(model: Cooperation, watched: Organism, height: int) -> solara.Element:
    """The network, or the two rows of players with a line between fixed partners."""
    update_counter.get()
    scene = scene_of(model, "The players")
    if model.pairing != "network":
        plot, rows = scene.plot, (model.kinds[0], model.kinds[-1])
        plot.y = Axis(None, -0.85, 1.85)
        plot.text(
            (plot.x.low + plot.x.high) / 2, (-0.7, 1.7), [players(kind.kind) for kind in rows], bold=True
        )
        if model.pairing == "fixed":
            plot.boxes((scene.x - 0.03, scene.x + 0.03), (0, 1), "#b8c1ca")
    draw_agents(scene, model, watched, height)
    return Chart(scene.plot, census(model), height)


class CooperationPage(ModelPage):
    """Learners and fixed strategies in a repeated game."""

    name, title, order = "cooperation", "Cooperation", 70
    blurb = "Learners meet tit-for-tat and each other, in pairs or on a network."
    lead = (
        "A repeated prisoner’s dilemma. Each player sees the last round’s two moves, and a tick is a round."
    )
    notice = (
        "A line joins fixed partners. Against tit-for-tat, Q-learners come to cooperate on most rounds.",
        "Defecting pays more at once and costs later, so cooperation needs a learner that values the next round.",
    )
    tries = (
        "Drag the discount factor down to 0.1 while it plays, or give everyone a random partner each round.",
        "Add noise of 0.05 to tit-for-tat alone, and then to Pavlov alone. Which recovers from a slip?",
    )
    setup = Setup(
        Cooperation,
        {"agent": agent_options("q+tft", *STRATEGIES)},
        labels={"payoffs": "Payoffs T/R/P/S", "n": "Of each kind"},
    )
    parameter_groups: ClassVar = {"The game": ["payoffs", "noise", "pairing", "gamma"]}
    own_charts = (Players, KindRecord, OwnRecord, Payoffs)


@solara.component
def Patches(model: Foraging, watched: Organism, height: int) -> solara.Element:
    """The field. Each of its columns is a patch or a path, and is folded so that the foragers can be seen."""
    update_counter.get()
    foragers, columns = model.group.agents, model.space.width
    across = max(round(np.sqrt(1.4 * len(foragers) / columns)), 1)
    rows, stride = max(-(-len(foragers) // across), 1), across + 0.3
    column = np.array([forager.cell.coordinate[0] for forager in foragers], int)
    row, place = np.divmod(np.arange(len(foragers)), across)
    plot, left = bare_plot("The field", columns * stride - 0.3, rows + 0.8), stride * np.arange(columns) - 0.5
    plot.x = plot.x._replace(low=-0.65, high=plot.x.high + 0.15)  # for the ring round the watched one
    plot.boxes((left[::2], left[::2] + across), (-0.5, rows - 0.5), SHADE)
    plot.text(
        left[::2] + across / 2,
        rows,
        model.behaviors if columns < 9 else [name[-1] for name in model.behaviors],
        bold=True,
    )
    if columns == 3:
        plot.text(left[1] + across / 2, rows, ["on the way"], FAINT)
    draw_agents(Scene(plot, foragers, column * stride + place, rows - 1 - row), model, watched, height)
    present = np.bincount(column, minlength=columns)
    patches = ", ".join(
        f"{count} in {name}" for count, name in zip(present[::2], model.behaviors, strict=True)
    )
    return Chart(plot, f"Now: {patches}, {present[1::2].sum()} on the way", height)


@solara.component
def GroupMatching(model: Foraging, watched: Organism, height: int) -> solara.Element:
    """The first patch's share of the foragers, against its share of the food."""
    update_counter.get()
    course = TimeCourse(model)
    patches = len(model.behaviors)  # the later stimuli are on the way
    place, food = course["stimulus"][:, :patches], course["magnitude"]
    foragers, eaten = (100 * course.moving(sums[:, 0], sums.sum(axis=1), WINDOW) for sums in (place, food))
    plot = course.plot("Group matching", Axis("% in patch 1", 0, 100))
    plot.line(course.ticks, foragers, ALTERNATIVES[0], label="Foragers")
    plot.line(course.ticks, eaten, INK, dash=DASHED, width=1.4, label="Food")
    place, food = course.lately("stimulus", WINDOW)[:patches], course.lately("magnitude", WINDOW)
    shares = f"{share(place[0], place.sum())} of foragers, {share(food[0], food.sum())} of food"
    return Chart(course.marked(plot), f"Patch 1, last {WINDOW} ticks: {shares}", height)


class ForagingPage(ModelPage):
    """A group divides itself among patches of food."""

    name, title, order = "foraging", "Foraging", 80
    blurb = "A flock divides itself between patches. Does it match the food?"
    lead = "A group shares patches, and each item goes to one forager. Color shows the patch that each has just chosen."
    notice = (
        "In an ideal free distribution the two lines of group matching would lie on each other.",
        "Nobody counts heads or items. Each forager learns only from its own food.",
    )
    tries = (
        "Type conc RI 12 RI 2 while it plays. How fast does the group follow the food, and how far?",
        "Compare the kinds of forager, and then make travel longer.",
    )
    setup = Setup(
        Foraging,
        {"agent": agent_options("q")},
        labels={
            "travel": "Travel time",
            "advantage": "Advantage of the strong",
            "strong": "Share who are strong",
            "n": "Of each kind",
        },
    )
    parameter_groups: ClassVar = {"The field": ["patches", "travel", "advantage", "strong"]}
    own_charts = (Patches, GroupMatching, OwnRecord, GroupRecord)


@solara.component
def Pairs(model: Signalling, watched: Organism, height: int) -> solara.Element:
    """Each receiver in its alley, on the side that it chose. Its sender is beside it, and the food at one end."""
    update_counter.get()
    senders, receivers = model.group.sender, model.group.receiver
    count, stride = len(receivers), 4.8
    heard = model.heard if model.tick else np.arange(count)
    columns = max(round(np.sqrt(count / 3)), 1)
    rows = -(-count // columns)
    column, row = np.divmod(np.arange(count), rows)
    left, y = stride * column, rows - 1 - row
    middle = left + 2.3  # of the alley
    plot = bare_plot("The pairs", columns * stride - 0.3, rows)
    plot.boxes((middle - 1.7, middle + 1.7), (y - 0.47, y + 0.47), SHADE)
    went, caption = middle, census(model)
    if model.tick:
        food, side = senders.stimulus[heard], receivers.did("right")
        plot.dots(
            middle + np.where(food, 1.4, -1.4),
            y,
            FOOD,
            shape="diamond",
            size=6 if rows < 12 else 3,
            label="Food",
        )
        went = middle + np.where(side, 0.65, -0.65)
        caption = f"Now: {np.sum(food == side)} of {count} receivers have found the food"
    own = heard.argsort()  # each sender's alley
    scene = Scene(plot, [*senders, *receivers], np.append(left[own], went), np.append(y[own], y))
    draw_agents(scene, model, watched, height)
    return Chart(plot, caption, height)


@solara.component
def FoodFound(model: Signalling, watched: Organism, height: int) -> solara.Element:
    """The share of the rounds in which a pair found the food. Both are paid for it, and for nothing else."""
    update_counter.get()
    course = TimeCourse(model)
    plot = course.plot("Food found", SHARE)
    found = course.moving(course["paid"].sum(axis=1), course["behavior"].sum(axis=1))
    plot.line(course.ticks, found, GROUPS[0], width=1.6)
    lately = share(course.lately("paid").sum(), course.lately("behavior").sum())
    caption = f"Last {LATELY} ticks: {lately}" if model.tick else "No ticks yet"
    return Chart(course.marked(plot, labels=False), caption, height)


@solara.component
def Codes(model: Signalling, watched: Organism, height: int) -> solara.Element:
    """Each sender's chance of showing red for food on either side. The two possible codes are in two corners."""
    update_counter.get()
    chances = [[sender.probabilities(food)[:2] for food in (0, 1)] for sender in model.group.sender]
    red, green = np.transpose(chances)
    left, right = red / np.where(red + green > 0, red + green, np.nan)
    plot = Plot(
        "The senders’ codes",
        Axis("Chance of red when the food is left", -0.04, 1.04),
        Axis("… when it is right", -0.04, 1.04),
    )
    plot.line((0, 1), (0, 1), FAINT, dash=DOTTED, width=1.2, label="No meaning")
    plot.dots(left, right, GROUPS[0], size=6, alpha=0.5, label="A sender")
    lefts, rights = (
        np.sum((one > SURE) & (other < 1 - SURE)) for one, other in ((left, right), (right, left))
    )
    return Chart(plot, f"Red means left for {lefts} senders, and right for {rights}", height)


def _draw_reporter(plot: Plot, model: SocialModel, name: str, color: str, **style: object) -> None:
    """A model reporter at the end of each step, and its value now, which may be within a step."""
    ticks, values = (np.array(model.datacollector.model_vars[key], float) for key in ("tick", name))
    past, now = (ticks > 0) & (ticks < model.tick), getattr(model, name) if model.tick else np.nan
    plot.line(np.append(ticks[past], model.tick), np.append(values[past], now), color, width=1.6, **style)
    plot.dots(model.tick, now, color)


def _shares(title: str, period: str, labels: Mapping[str, str]) -> Callable[..., solara.Element]:
    """A component that draws these reporters, which are shares of the rounds in a period, under their labels."""

    @solara.component
    def Shares(model: SocialModel, watched: Organism, height: int) -> solara.Element:
        update_counter.get()
        course, readings = TimeCourse(model), []
        plot = course.plot(title, SHARE)
        for (name, label), color, dash in zip(labels.items(), GROUPS, DASHES, strict=False):
            _draw_reporter(plot, model, name, color, dash=dash, label=label)
            readings.append(f"{label.lower()} {getattr(model, name):.0%}".strip())
        caption = f"{period}: {', '.join(readings)}" if model.tick else "No ticks yet"
        return Chart(course.marked(plot, labels=False), caption, height)

    return Shares


def _setup(model: type[SocialModel]) -> Setup:
    return Setup(model, {"agent": agent_options(model.agent)}, always=OPEN_ENDED | {"block": BLOCK})


class SignallingPage(ModelPage):
    name, title, order = "signalling", "Signalling", 81
    blurb = "Senders and receivers settle on a code that nobody gave them."
    lead = summary_of(Signalling)
    notice = (
        "A sender sees the food at one end of the alley, and shows a color. Its receiver goes left or right.",
        "Success starts at one half, and rises as each pair finds a code. Chance decides which one.",
        OUR_OWN,
    )
    tries = (
        "Switch on Screened, so that the signal carries nothing.",
        "Make the pairing random, and press Reset. Does the whole group find one code?",
    )
    setup = _setup(Signalling)
    own_charts = (Pairs, Codes, FoodFound, KindRecord)


class NormsPage(ModelPage):
    name, title, order = "norms", "Norms", 82
    blurb = "A public good, with fines for those who keep, and for those who spare them."
    lead = summary_of(Norms)
    notice = (
        "Fines raise giving at first. But fining costs, so it fades, and giving fades with it.",
        OUR_OWN,
    )
    tries = (
        "Switch on Metapunishment, so that sparing can be fined too. Then make fining free.",
        "Switch on Misdirected, so that fines fall by lot.",
    )
    setup = _setup(Norms)


@solara.component
def Founders(model: Culture, watched: Organism, height: int) -> solara.Element:
    """How many of the first members are left."""
    update_counter.get()
    course = TimeCourse(model)
    plot = course.plot("Founders left", Axis("Members", 0, 1.1 * len(model.group)))
    _draw_reporter(plot, model, "founders", GROUPS[0])
    caption = f"Now: {model.founders:,} of the {len(model.group):,} members"
    return Chart(course.marked(plot, labels=False), caption, height)


class CulturePage(ModelPage):
    name, title, order = "culture", "Culture", 83
    blurb = "A costly practice meets newcomers. Does it outlive its founders?"
    lead = summary_of(Culture)
    notice = (
        "Only the founders were taught. One newcomer who takes the easy option costs everyone the bonus.",
        OUR_OWN,
    )
    tries = (
        "Raise Observation to 0.5, and press New seed a few times. Does the practice last longer?",
        "Switch on Regardless, so that the bonus is always paid.",
    )
    setup = _setup(Culture)
    own_charts = (
        Space,
        GroupRecord,
        Founders,
        _shares("All keep the practice", f"Last {LATELY} ticks", {"practice": ""}),
    )


@solara.component
def Members(model: Decision, watched: Organism, height: int) -> solara.Element:
    """The group, with a word over the member whose payoffs are least noisy."""
    update_counter.get()
    scene, k = scene_of(model, "The group"), model.group.noise.argmin()
    draw_agents(scene, model, watched, height)
    scene.plot.text(scene.x[k], scene.y[k] + 0.39, ["least noisy"], size=11, bold=True)
    return Chart(scene.plot, f"{census(model)}. The least noisy is No. {scene.agents[k].unique_id}", height)


class DecisionPage(ModelPage):
    name, title, order = "decision", "Decision", 84
    blurb = "A majority of noisy learners against the least noisy of them."
    lead = summary_of(Decision)
    notice = (
        "Every member is often wrong, yet the majority soon does better than the one whose payoffs are least noisy.",
        "That member is the best judge beforehand. In any one run, others may do better by luck.",
        OUR_OWN,
    )
    tries = (
        "Drag Advantage below 0, so that B becomes better. How soon does the group follow?",
        "Raise Approval to 1 first, so that agreeing pays. Does the group now stay with A?",
    )
    setup = _setup(Decision)
    own_charts = (
        Members,
        GroupRecord,
        _shares(
            "Right so far",
            "Since the start",
            {"majority_right": "Majority", "best_right": "Least noisy member"},
        ),
        OwnRecord,
    )
