"""Behavior over time in a social model, with phase lines: the group's, each kind's, and one organism's own."""

from itertools import count, cycle

import numpy as np
import solara
from mesa.visualization.utils import update_counter

from ...agents import Organism
from ...analysis.colors import GROUPS, OTHER, colors_for
from ...engine.compile.kernels import Array
from ...models import SocialModel
from ...models.social.model import repertoire_of
from ...models.social.roles import NumberedRole
from ..history import history_of
from ..names import group_of, role_of
from .charts import LATELY, MESA_CELL, TimeCourse, Who, nothing_to_draw, present, share
from .plot import DASHES, Axis, Chart, Plot


def behavior_colors(model: SocialModel) -> list[tuple[int, str, str]]:
    """The number, name and color of each behavior, with other behavior last if there can be any."""
    listed = list(zip(count(), model.behaviors, colors_for(model.behaviors)))
    if model.may_idle:
        listed.append((-1, model.other, OTHER))
    return listed


def _roles_played(model: SocialModel, organism: Organism | None) -> list[NumberedRole]:
    """The roles in which an organism decides, or all roles. A model without roles has one that has no name."""
    roles, own = repertoire_of(model).roles, role_of(organism) if organism else None
    return [role for role in roles.values() if not own or role.players == own.number]


def _record(
    model: SocialModel, who: Who, title: str, height: int, like: Organism | None = None
) -> solara.Element:
    """Each behavior that an organism `like` this one can emit, as a percent of the turns on which it was possible."""
    if reason := nothing_to_draw(model):
        return solara.Text(reason)
    course, many, roles = TimeCourse(model, who), not isinstance(who, Organism), _roles_played(model, like)
    made, lately, lines, shares = course["behavior"], course.lately("behavior"), {}, []
    repertoire = repertoire_of(model)
    for k, name, color in behavior_colors(model):
        if any(name in role.behaviors for role in roles):
            rivals = [repertoire.behaviors[rival] + 1 for rival in repertoire.rivals(name)]
            if turns := lately[rivals].sum():
                shares.append(f"{share(lately[k + 1], turns)} {name}")
            if k >= 0 and (made[:, rivals].any() or not model.tick):  # a role may never get a turn
                lines[k, name, color] = 100 * course.moving(made[:, k + 1], made[:, rivals].sum(axis=1))
    # Steps of 25% keep the axis still, and the top fifth is left to the names of the phases.
    top = min(25 * np.ceil(np.nan_to_num([*lines.values()]).max(initial=40) / 20), 120 if many else 100)
    plot = course.plot(title, Axis("% of turns" if roles[0].name else "% of ticks", 0, top))
    for (k, name, color), line in lines.items():
        dash = DASHES[k // 2 % len(DASHES)]
        plot.line(course.ticks, line, color, dash=dash, width=2 if many else 1.4, label=name)
    caption = f"Last {LATELY} ticks: {', '.join(shares) or 'no turns'}" if model.tick else "No ticks yet"
    return Chart(course.marked(plot, labels=many), caption, height)


@solara.component
def GroupRecord(
    model: SocialModel, organism: Organism | None = None, height: int = MESA_CELL
) -> solara.Element:
    """The percent of the group's ticks that goes to each behavior, with a line where each phase begins."""
    update_counter.get()
    return _record(model, None, "Everyone", height)


@solara.component
def KindRecord(model: SocialModel, organism: Organism | None, height: int = MESA_CELL) -> solara.Element:
    """The same for one organism's kind or role. An average over different ones would describe none of them."""
    update_counter.get()
    if organism is None or len(history_of(model).groups) < 2:
        return _record(model, None, "Everyone", height)
    group = group_of(organism)
    return _record(
        model, group, f"{group}: all {history_of(model).present(model)[group]:,}", height, organism
    )


@solara.component
def OwnRecord(
    model: SocialModel, organism: Organism | None = None, height: int = MESA_CELL
) -> solara.Element:
    """The same for one organism: the first, or the one given."""
    update_counter.get()
    watched = present(model, organism)
    reason = nothing_to_draw(model, watched)
    if reason or watched is None:
        return solara.Text(reason)
    return _record(model, watched, f"No. {watched.unique_id}", height, watched)


def _by_group(
    course: TimeCourse, plot: Plot, series: dict[str, Array], caption: str, height: int
) -> solara.Element:
    for (group, line), color, dash in zip(series.items(), cycle(GROUPS), cycle(DASHES)):
        plot.line(course.ticks, line, color, dash=dash, width=1.6, label=group)
    return Chart(course.marked(plot, labels=False), caption, height)


@solara.component
def Payoffs(model: SocialModel, organism: Organism | None = None, height: int = MESA_CELL) -> solara.Element:
    """Each kind's or role's reinforcement, less its punishment, for each member and tick."""
    update_counter.get()
    everyone, series, means = TimeCourse(model), {}, []
    for group in everyone.history.groups:
        course = TimeCourse(model, group)
        net = course["magnitude"].sum(axis=1) - course["punishment"][:, 0]
        series[group] = course.moving(net, course["present"][:, 0])
        lately = course.lately("magnitude").sum() - course.lately("punishment").sum()
        means.append(f"{group} {share(lately, course.lately('present').sum(), '{:z.2f}')}")
    values = np.nan_to_num([0, *np.ravel(list(series.values()))])
    low, high = (
        np.sign(end) * 2 ** np.ceil(np.log2(abs(end) or 1)) for end in (values.min(), max(values.max(), 0.1))
    )
    plot = everyone.plot("Payoff", Axis("Per tick", low, high))  # doubling keeps the axis still
    caption = f"Last {LATELY} ticks: {', '.join(means)}" if model.tick else "No ticks yet"
    return _by_group(everyone, plot, series, caption, height)


@solara.component
def Population(
    model: SocialModel, organism: Organism | None = None, height: int = MESA_CELL
) -> solara.Element:
    """How many there are of each kind or role, in a model where they come and go."""
    update_counter.get()
    everyone, series = TimeCourse(model), {}
    present = everyone.history.present(model)
    for group, size in present.items():
        series[group] = everyone.moving(TimeCourse(model, group)["present"][:, 0], np.diff(everyone.edges), 1)
        series[group][-1:] = size
    plot = everyone.plot("Population", Axis("Organisms", 0, 1.15 * np.max(list(series.values()), initial=4)))
    counts = ", ".join(f"{size:,} {group}" for group, size in present.items())
    return _by_group(everyone, plot, series, f"Now: {counts}", height)
