"""What an organism did, and what goes on inside it: components that take a model, as Mesa's do.

Each shows the model's first organism, or the one given. The model must be built with `events=True`.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from itertools import pairwise
from numbers import Real
from textwrap import shorten
from typing import Any, Protocol, runtime_checkable

import numpy as np
import solara
from mesa.visualization.utils import update_counter

from ...agents import ETBDOrganism, Organism, QLearner
from ...analysis.colors import GROUPS, OTHER, colors_for
from ...engine.authorship import Author, author_of
from ...engine.compile.kernels import Array
from ...engine.parameters import parameters_of
from ...models import OperantModel
from ..history import SAMPLE_EVERY, Measure, RunHistory, history_of
from ..internals import offers, tick_seconds
from ..names import behavior_names, players, role_of
from .plot import DASHED, DASHES, INK, SHADE, Axis, Chart, Plot

WINDOW = 3_000  # the ticks that a scrolling chart shows
LATELY = 100  # ticks in a moving average
POINTS = 250
LONGEST_LABEL = 50

Who = Organism | str | None

RECENT = 300
PEN_RESET = 500
MOST_UNSAMPLED = 1_200  # ticks of a record that is drawn response by response
MOST_PIPS = 500  # more would hide the line
MESA_CELL = 340  # the height in pixels that fills a cell of SolaraViz's grid

BINS = 64
KEYS = 16  # that a sample has room for, so that the past stays on view when a schedule adds one
UNREPORTED = "This organism does not report its chances."
COLUMNS = 150  # of a picture of the population over time
SHORTEST_WAIT = 15  # seconds on the axis of what an organism expects, which doubles as needed


@runtime_checkable
class Timing(Protocol):
    """An organism whose expectations depend on the time since its last reinforcer."""

    @property
    def seconds_since_reinforcer(self) -> float: ...

    def expected_over_time(self, seconds: Array, stimulus: int = 0) -> Array:
        """The payoff that it expects from each alternative at these times, of shape (times, alternatives)."""


class TimeCourse:
    """The sums of an organism, of a group that is given by its name, or of everyone.

    Parameters
    ----------
    span
        The most ticks to show, unless the user has asked for the whole run. By default, all that are kept singly.
    recent
        Whether to keep to the span even then.

    Attributes
    ----------
    edges
        The tick after which the first bin begins, and then the last tick of each bin.
    ticks
        Those of the edges at which averages are taken. The last is the present.
    """

    def __init__(
        self, model: OperantModel, who: Who = None, span: int | None = None, recent: bool = False
    ) -> None:
        history = history_of(model)
        self.model, self.history, self.columns = model, history, history.columns(who)
        self.whole, self.span = history.shows_whole and not recent, span
        self.bins = history.whole if self.whole and history.recent.start else history.recent
        self._first = 0 if self.whole or not span else max(len(self.bins) - span, 0)
        self.edges = self.bins.edges()[self._first :]
        self.start, self.end = int(self.edges[0]), int(self.edges[-1])
        # Points keep their ticks from frame to frame, so that a line scrolls without shimmering.
        stride = self.bins.width
        if stride == 1:
            stride = 10 * max((self.end - self.start) // (10 * POINTS), 1)
        self._points = np.flatnonzero((self.edges[1:] % stride == 0) | (self.edges[1:] == self.end)) + 1
        self.ticks = self.edges[self._points]

    def __getitem__(self, name: str) -> Array:
        """One of the history's sums, of shape (bins, values)."""
        return self.bins[name][self._first :, self.columns].sum(axis=1)

    def summed(self, values: Array, window: int = LATELY) -> Array:
        """The sum of values, given for each bin, over the window that ends at each of `ticks`."""
        sums = np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(axis=0)])
        fewest = min(self.bins.width, 2)  # the last of several wide bins may have only just begun
        return sums[self._points] - sums[np.maximum(self._points - max(window // self.bins.width, fewest), 0)]

    def moving(self, values: Array, among: Array, window: int = LATELY) -> Array:
        """The moving sum of `values` over that of `among`. The values may have a second axis."""
        bottom = self.summed(among, window)
        return (self.summed(values, window).T / np.where(bottom > 0, bottom, np.nan)).T

    def lately(self, name: str, window: int = LATELY) -> Array:
        """One of the history's sums over exactly the last ticks."""
        return self.history.recent[name][-window:, self.columns].sum(axis=(0, 1))

    def ever(self) -> Array:
        """The ticks of other behavior and of each alternative since the run began."""
        return self.history.whole["behavior"][:, self.columns].sum(axis=(0, 1))

    def pen_height(self, usual: int) -> float:
        """The responses after which a recorder's pen resets. In a view of the whole run, it never does."""
        return max(self.ever()[1:].max(initial=0) + 1, usual) if self.whole else usual

    def plot(self, title: str, y: Axis) -> Plot:
        """Empty axes for these ticks. They show seconds if a tick is not one second."""
        length = tick_seconds(self.model)
        end = max(self.end, min(self.start + (self.span or WINDOW), self.model.ticks))
        return Plot(title, Axis("Tick" if length == 1 else "Seconds", self.start, end), y, x_scale=length)

    def marked(self, plot: Plot, labels: bool = True) -> Plot:
        """The plot with one line at each tick after which a phase began or something was changed."""
        for tick, text in self.changes().items():
            if tick >= plot.x.low:
                plot.phase_line(tick, text if labels else "")
        return plot

    def changes(self) -> dict[int, str]:
        """The words for each tick after which a phase began or something was changed."""
        phases = self.history.phases[self.columns[0]] if self.columns else {}
        return _in_words(self.history, phases, getattr(self.model, "interventions", ()))


def _in_words(
    history: RunHistory, phases: dict[int, tuple[int, str | None]], switches: Sequence[str]
) -> dict[int, str]:
    told = len(phases) > 1 or len(switches) > 0
    lines = {tick: [name] for tick, name in phases.values() if name and told}
    for mark in history.marks:
        if mark.name not in switches or mark.tick not in lines:  # else the phase's name says it
            lines.setdefault(mark.tick, []).append(mark.label)
    for number, (tick, _) in phases.items():
        if number > 1 and tick not in history.changed:
            lines.setdefault(tick, [f"Phase {number}"])
    return {
        tick: shorten(", ".join(texts), LONGEST_LABEL, placeholder="…")
        for tick, texts in sorted(lines.items())
    }


def share(part: float, whole: float, form: str = "{:.0%}") -> str:
    """A quotient in words, or a dash if there is none."""
    return form.format(part / whole) if whole else "–"


def organism_chart(draw: Callable[[OperantModel, Any], tuple[Plot, str]]) -> Callable[..., solara.Element]:
    """Make a component from a function that gives the plot and the caption for one organism of a model.

    The component takes `model`, and optionally `organism` and the keywords of `Chart`.
    """

    @wraps(draw, assigned=("__name__", "__qualname__", "__doc__", "__module__"))
    def component(
        model: OperantModel, organism: Organism | None = None, height: int = MESA_CELL, wide: bool = False
    ) -> solara.Element:
        update_counter.get()
        organism = present(model, organism)
        reason = nothing_to_draw(model, organism)
        if reason or organism is None:
            return solara.Text(reason)
        plot, caption = draw(model, organism)
        if len(model.kinds) > 1:
            plot.title = f"{players(organism.kind)}: {plot.title}"
        return Chart(plot, caption, height, wide)

    del component.__wrapped__  # Solara checks its calls against the signature
    return solara.component(component)


def present(model: OperantModel, organism: Organism | None) -> Organism | None:
    """The organism if it is still there, or else the first that is."""
    return organism if organism and organism in model.agents else next(iter(model.organisms), None)


def nothing_to_draw(model: OperantModel, who: object = "everyone") -> str:
    """Why there is no chart, if there is none."""
    if not history_of(model).logged:
        return "This chart needs a model that was built with events=True."
    return "" if who else "No organism is present."


@organism_chart
def Responses(model: OperantModel, organism: Organism) -> tuple[Plot, str]:
    """Each response, reinforcer and punisher of the last 300 ticks."""
    course, names = TimeCourse(model, organism, RECENT, recent=True), behavior_names(model)
    if course["behavior"][:, len(names) + 1 :].any():  # on a key that has gone since
        names = behavior_names(model, former=True)
    ticks, made, top = course.edges[1:], course["behavior"][:, : len(names) + 1], len(names) - 1
    rows = np.array([-0.5, *range(top, -1, -1)])
    plot = course.plot("Responses", Axis("", -0.6, top + 0.5, names[::-1]))
    plot.x = plot.x._replace(label=None)
    for k, color in enumerate(colors_for(names)):
        plot.dots(ticks[made[:, k + 1] > 0], top - k, color, shape="bar", size=min(6, 48 / len(names)))
    when, what = np.nonzero(course["paid"][:, : len(rows)])
    plot.dots(ticks[when], rows[what], size=4, label="Reinforcer")
    if (hit := course["punishment"][:, 0] > 0).any():
        plot.dots(
            ticks[hit], rows[made[hit].argmax(axis=1)], shape="cross", size=4, width=2, label="Punisher"
        )
    return course.marked(plot, labels=False), ""


@organism_chart
def CumulativeRecord(model: OperantModel, organism: Organism) -> tuple[Plot, str]:
    """Each alternative's cumulative responses, with a pip at each reinforcer.

    The pen resets at 500, except in a view of the whole run.
    """
    course = TimeCourse(model, organism, WINDOW)
    plot, caption = cumulative_plot(course, organism, course.pen_height(PEN_RESET))
    return course.marked(plot), caption


def cumulative_plot(course: TimeCourse, organism: Organism, top: float) -> tuple[Plot, str]:
    """A cumulative record whose pen resets after `top` responses, and its totals in words."""
    model, totals = course.model, []
    ticks, made, paid, stimuli = course.edges[1:], course["behavior"], course["paid"], course["stimulus"]
    pens = made.cumsum(axis=0) + (course.ever() - made.sum(axis=0))
    plot = course.plot("Cumulative record", Axis("Responses", 0, 1.12 * top))
    if stimuli[:, 1:].any():
        lived = np.maximum(stimuli.sum(axis=1), 1)
        plot.heat((course.start, course.end), (0, top), (stimuli[:, 1:].sum(axis=1) / lived)[None], [SHADE])
    few = course.bins.width == 1 and int(np.count_nonzero(paid)) <= MOST_PIPS
    pips = (paid > 0) & few
    sampled = np.isin(ticks, course.ticks) | (len(ticks) <= MOST_UNSAMPLED)
    names = behavior_names(model, former=True)
    for k, (name, color) in enumerate(zip(names, colors_for(names), strict=True), 1):
        pen = pens[:, k] % top
        resets = np.diff(pen, append=-1) < 0
        drawn = sampled | resets | np.roll(resets, 1) | pips[:, k]
        returns, heights = np.flatnonzero(resets[drawn]) + 1, pen[drawn]
        plot.line(ticks[drawn], heights, color, width=0.5)  # the pen's return is a hairline
        plot.line(np.insert(ticks[drawn], returns, 0), np.insert(heights, returns, np.nan), color, label=name)
        plot.dots(ticks[pips[:, k]], pen[pips[:, k]], shape="pip", size=4, width=1)
        if k > len(behavior_names(model)):
            name += ", withdrawn,"
        totals.append(f"{name} {getattr(organism, f'B{k}'):,} ({getattr(organism, f'R{k}'):,})")
    # Those that follow no response stand above the pens, where no flat line can seem to have earned them.
    plot.dots(ticks[pips[:, 0]], 1.1 * top, shape="pip", size=4, width=1, label="Reinforcer" if few else "")
    return plot, f"Responses (reinforcers): {', '.join(totals)}"


@organism_chart
def Preference(model: OperantModel, organism: Organism) -> tuple[Plot, str]:
    """The shares of responses and of reinforcers over a moving 3,000 ticks; with one alternative, its rate.

    Only responses for which there was a choice count, so in concurrent chains only those of the initial links.
    A phase without a choice counts for neither share.
    """
    course, names = TimeCourse(model, organism), behavior_names(model)
    recent, offered = course.history.recent, slice(1, None)
    window = min(WINDOW, len(recent) // 2) if recent.start else WINDOW
    pair, single, colors = len(names) == 2, len(names) == 1, colors_for(names)
    has_choices = not single and course["chosen"].any()
    counted, earning = ("chosen", "paid_in_choice") if has_choices else ("behavior", "paid")
    behavior, paid = course[counted], course[earning][:, offered]
    last, last_paid = course.lately(counted, window), course.lately(earning, window)[offered]
    word = "responses" if (last == course.lately("behavior", window))[offered].all() else "choices"
    length = tick_seconds(model)
    period = f"{window:,} ticks" if length == 1 else f"{window * length:,g} s"
    y = Axis(f"Share on {names[0]}" if pair else "Share", 0, 1)
    if single:
        y = Axis("Per tick" if length == 1 else "Per second", 0, 1 / length)
    plot = course.plot("Response rate" if single else "Preference", y)
    if course.start:  # the first averages would cover fewer ticks than the caption says
        plot.x = plot.x._replace(low=course.start + window)
    if single:
        seconds = (behavior.sum(axis=1) - course["eating"][:, 0]) * length
        plot.line(course.ticks, course.moving(behavior[:, 1], seconds, window), colors[0])
        eating = course.lately("eating", window)[0]
        if length == 1:
            caption = f"Last {period}: a response on {share(last[1], last.sum() - eating)} of ticks"
        else:
            caption = f"Last {period}: {share(last[1], (last.sum() - eating) * length, '{:.2f}')} responses a second"
        if len(behavior_names(model, former=True)) > 1:
            caption = f"{names[0]} only. {caption}"
        if eating:
            caption += ", without the time at the feeder"
        return course.marked(plot, labels=False), caption
    chosen, earned = (course.moving(sums, sums.sum(axis=1), window) for sums in (behavior[:, offered], paid))
    for k, color in enumerate(colors[: 1 if pair else None]):
        plot.line(course.ticks, chosen[:, k], color, label=word.capitalize() if k == 0 else "")
        plot.line(
            course.ticks,
            earned[:, k],
            INK if pair else color,
            dash=DASHED,
            width=1.4,
            label="Reinforcers" if k == 0 else "",
        )
    responses, reinforcers = share(last[1], last[offered].sum()), share(last_paid[0], last_paid.sum())
    caption = f"{names[0]}, last {period}: {responses} of {word}, {reinforcers} of reinforcers"
    return course.marked(plot, labels=False), caption


@organism_chart
def Inside(model: OperantModel, organism: Organism) -> tuple[Plot, str]:
    """Over time: an ETBD organism's population, a learner's Q-values, your own agent's variables, or its chances.

    For an organism that times its reinforcers, what it expects at each time since the last one.
    """
    if isinstance(organism, Timing):
        return _expectation(organism, organism.expected_over_time, organism.seconds_since_reinforcer)
    course = TimeCourse(model, organism, WINDOW)
    if isinstance(organism, ETBDOrganism):
        plot, caption = _population(course, organism)
    elif hasattr(organism, "q_values"):
        plot, caption = _values(course, organism)
    elif _own_variables(organism):
        plot, caption = _variables(course, organism)
    else:
        plot, caption = _chances(course, organism)
    return course.marked(plot, labels=False), caption


@organism_chart
def NextBehavior(model: OperantModel, organism: Organism) -> tuple[Plot, str]:
    """What the next behavior is drawn from: an ETBD organism's population, or the chance of each choice."""
    names, chances = behavior_names(model, organism), _probabilities(organism)
    caption = "Next tick: " + ", ".join(f"{name} {p:.0%}" for name, p in zip(names, chances, strict=True))
    if isinstance(organism, ETBDOrganism):
        plot = population_plot("Population now", organism, organism.population)
        return plot, f"{caption}, other behavior {max(1 - chances.sum(), 0):.0%}"
    rows = np.arange(len(names))[::-1]
    plot = Plot("Next choice", Axis("Probability", 0, 1), Axis("", -0.6, len(names) - 0.4, names[::-1]))
    plot.boxes((0, chances), (rows - 0.3, rows + 0.3), colors_for(names))
    return plot, caption if np.isfinite(chances).all() else UNREPORTED


def population_plot(title: str, organism: ETBDOrganism, population: Array) -> Plot:
    """A histogram of phenotypes over the organism's target classes."""
    phenotypes = 2**organism.bits
    width = max(phenotypes // (2 * BINS), 1)
    counts, edges = np.bincount(population // width), np.arange(0, phenotypes, width)
    tall = max(int(counts.max()), 0.3 * len(population))
    plot = Plot(title, Axis("Phenotype", 0, phenotypes), Axis("Behaviors", 0, tall))
    shade_classes(plot, organism)
    held = np.flatnonzero(counts)
    plot.boxes(
        (edges[held], edges[held] + width),
        (0, counts[held]),
        class_colors(organism, edges[held] + width // 2),
    )
    return plot


def shade_classes(plot: Plot, organism: ETBDOrganism) -> None:
    """Tint the target classes on a plot whose x axis is the phenotype."""
    names = behavior_names(organism.model, organism)
    for name, color, (low, high) in zip(names, colors_for(names), organism.target_classes, strict=False):
        plot.boxes((low, high + 1), (plot.y.low, plot.y.high), color, alpha=0.2, label=name)


def class_colors(organism: ETBDOrganism, phenotypes: Array) -> list[str]:
    """The color of the target class that each phenotype lies in."""
    colors = [*colors_for(behavior_names(organism.model, organism)), OTHER]
    return [colors[k] for k in _classes(organism, phenotypes).tolist()]


def _classes(organism: ETBDOrganism, phenotypes: Array) -> Array:
    """The target class that each phenotype lies in, or -1."""
    count = len(behavior_names(organism.model, organism))
    low, high = np.array(organism.target_classes[:count]).T[:, :, None]
    inside = (low <= phenotypes) & (phenotypes <= high)
    return np.where(inside.any(axis=0), inside.argmax(axis=0), -1)


def sampled(
    course: TimeCourse, organism: Organism, measure: Measure, every: int = SAMPLE_EVERY
) -> tuple[Array, Array]:
    """The ticks and values of a measure of the organism, since a chart first asked for it."""
    return course.history.samples.of(organism, measure, course.whole, every)


def _population(course: TimeCourse, organism: ETBDOrganism) -> tuple[Plot, str]:
    ticks, samples = sampled(course, organism, _spread)
    phenotypes = 2**organism.bits
    plot = course.plot("Population", Axis("Phenotype", 0, phenotypes))
    start, stride = max(plot.x.low, ticks[0]), (plot.x.high - plot.x.low) // COLUMNS
    columns = np.arange(ticks[-1], start, -stride)[::-1] if ticks[-1] > start else ticks[-1:]
    shares, classes = samples[np.searchsorted(ticks, columns, "right") - 1].swapaxes(0, 1)
    # A new schedule can bring other classes. Each stretch keeps those that it had.
    changes = np.flatnonzero(np.diff(classes, axis=0).any(axis=1)) + 1
    edges, names = np.append(start, columns), behavior_names(course.model, organism, former=True)
    colors = [*colors_for(names), OTHER]
    for first, last in pairwise([0, *changes, len(columns)]):
        rows = [colors[int(k)] for k in classes[first]]
        plot.heat(edges[[first, last]], (0, phenotypes), 11 * shares[first:last].T, rows)
    return plot, "Darker is more potential behaviors. Colors are the target classes."


def _expectation(
    organism: Organism, expected_at: Callable[[Array, int], Array], now: float
) -> tuple[Plot, str]:
    model, stimulus = organism.model, organism.stimulus
    course, length = TimeCourse(model, organism, WINDOW, recent=True), tick_seconds(model)
    waits = np.diff(course.edges[1:][course["paid"].any(axis=1)]) * length
    began = bool(course.history.whole["paid"][:, course.columns].any()) and np.isfinite(now)
    longest = max(1.5 * np.quantile(waits, 0.75) if len(waits) else 60, now if began else 0, SHORTEST_WAIT)
    reach = SHORTEST_WAIT * 2 ** np.ceil(np.log2(longest / SHORTEST_WAIT))
    seconds = np.linspace(0, reach, POINTS)
    if began:
        seconds = np.union1d(seconds, now)
    names, offered = behavior_names(model, organism), list(organism.offered(stimulus))
    expected = np.asarray(expected_at(seconds, stimulus))
    shown = expected[:, offered][np.isfinite(expected[:, offered])]
    low, high = (_rounded_up(size) for size in (-shown.min(initial=0), shown.max(initial=0.01)))
    plot = Plot("What it expects", Axis("Seconds since a reinforcer", 0, reach), Axis("Payoff", -low, high))
    colors = colors_for(names)
    for k in offered:
        plot.line(seconds, expected[:, k], colors[k], label=names[k])
    if len(waits):
        plot.dots(np.unique(waits), 0, shape="bar", size=4, label="Reinforcers came")
    if not began:
        return plot, "No reinforcer has come yet."
    at_present = expected[np.searchsorted(seconds, now)]
    plot.phase_line(now, "Now")
    for k in offered:
        plot.dots(now, at_present[k], colors[k], size=4)
    readings = ", ".join(f"{names[k]} {at_present[k]:.3f}" for k in offered)
    return plot, f"Now, after {now:,g} s: {readings or 'nothing is on offer'}"


def _rounded_up(size: float) -> float:
    """The next of 1, 2, 5, 10 and so on, so that an axis keeps still while its line moves a little."""
    if size <= 0:
        return 0
    power = 10 ** np.floor(np.log10(size))
    return next(float(step * power) for step in (1, 2, 5, 10) if step * power >= size or step == 10)


def _values(course: TimeCourse, organism: Organism) -> tuple[Plot, str]:
    ticks, values = sampled(course, organism, _offered_values)
    known = values[np.isfinite(values)]
    plot = course.plot("Q-values", Axis("Value", 1.1 * known.min(initial=0), 1.1 * known.max(initial=0.1)))
    names, lines = behavior_names(course.model, organism, former=True), np.isfinite(values).any(axis=0)
    colors = colors_for(names)
    for stimulus, k in np.argwhere(lines).tolist():
        label = f"{names[k]}, stimulus {stimulus + 1}" if lines[1:].any() else names[k]
        plot.line(ticks, values[:, stimulus, k], colors[k], dash=DASHES[stimulus], width=1.6, label=label)
    now = organism.q_values[organism.stimulus]
    readings = [f"Q({names[k]}) = {now[k]:.3f}" for k in organism.offered(organism.stimulus)]
    return plot, f"Now: {', '.join(readings) or 'nothing is on offer'}"


def _chances(course: TimeCourse, organism: Organism) -> tuple[Plot, str]:
    ticks, chances = sampled(course, organism, _all_chances)
    plot = course.plot("Chance of each choice", Axis("Probability", 0, 1))
    names = behavior_names(course.model, organism, former=True)
    for name, color, line in zip(names, colors_for(names), chances.T, strict=False):
        plot.line(ticks, line, color, width=1.6, label=name)
    return plot, "" if np.isfinite(chances).any() else UNREPORTED


def _variables(course: TimeCourse, organism: Organism) -> tuple[Plot, str]:
    ticks, values = sampled(course, organism, _variable_values)
    finite = values[np.isfinite(values)]
    plot = course.plot("Variables", Axis("Value", 1.1 * finite.min(initial=0), 1.1 * finite.max(initial=0.1)))
    for k, name in enumerate(names := _own_variables(organism)):
        plot.line(ticks, values[:, k], GROUPS[k], dash=DASHES[k], width=1.6, label=name)
    return plot, "Now: " + ", ".join(
        f"{name} = {value:.3g}" for name, value in zip(names, values[-1], strict=True)
    )


def _own_variables(organism: Organism) -> list[str]:
    """The first few numbers that a user's class of agent keeps, other than its parameters."""
    own = [base for base in type(organism).__mro__ if base not in Organism.__mro__]
    own = [base for base in own if author_of(base) is not Author.OPERANTLAB]
    names = dict.fromkeys(name for holder in (*own, organism) for name in vars(holder)) if own else {}
    ours = {*parameters_of(type(organism)), *dir(Organism), *Organism.__annotations__, "unique_id"}
    numbers = [n for n in names if n[0] != "_" and n not in ours and isinstance(getattr(organism, n), Real)]
    return numbers[: len(DASHES)]


def _variable_values(organism: Organism) -> Array:
    return np.array([getattr(organism, name) for name in _own_variables(organism)], float)


def _spread(organism: ETBDOrganism) -> Array:
    """For each bin of phenotypes, its share of the population, and under that its target class."""
    population, phenotypes = organism.population, 2**organism.bits
    shares = np.bincount(population * BINS // phenotypes, minlength=BINS) / len(population)
    return np.array([shares, _classes(organism, (np.arange(BINS) + 0.5) * phenotypes / BINS)])


def _offered_values(organism: QLearner) -> Array:
    """The values under the first stimuli of the organism's role, with NaN for what is not on offer."""
    role, values = role_of(organism), organism.q_values
    first, count = (role.first_stimulus, len(role.stimuli)) if role else (0, len(offers(organism.model)))
    table = np.full((len(DASHES), max(values.shape[1], KEYS)), np.nan)
    for stimulus in range(min(count, len(DASHES))):
        offered = list(organism.offered(first + stimulus))
        table[stimulus, offered] = values[first + stimulus, offered]
    return table


def _all_chances(organism: Organism) -> Array:
    chances = _probabilities(organism)
    return np.append(chances, np.full(max(KEYS - len(chances), 0), np.nan))


def q_values(organism: QLearner) -> Array:
    return organism.q_values


def _probabilities(organism: Organism) -> Array:
    count = len(behavior_names(organism.model, organism))
    known = hasattr(organism, "probabilities")
    return organism.probabilities(organism.stimulus)[:count] if known else np.full(count, np.nan)
