"""Any Mesa space as a picture, with its agents. An organism has the color of what it has just done."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from itertools import cycle
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import mesa
import numpy as np
import solara
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.image import imread
from mesa.discrete_space import DiscreteSpace, FixedAgent, Grid, HexGrid
from mesa.visualization.components import AgentPortrayalStyle
from mesa.visualization.utils import update_counter

from ..agents import Organism
from ..analysis.colors import GROUPS, OTHER, colors_for
from ..engine.compile.kernels import Array
from ..engine.mesa_internals import node_positions, property_layers
from ..models import SocialModel
from ..models.social.model import repertoire_of
from .components.charts import LATELY, MESA_CELL
from .components.group_charts import behavior_colors
from .components.plot import FAINT, INK, SHADE, Axis, Chart, Plot
from .history import history_of
from .internals import newcomers
from .mistakes import explain
from .names import group_of, label_of

MOST_DRAWN = 2_500  # agents, cells or links: more would be too small to see
MOST_LISTED = 8  # behaviors in a caption, unless it leaves out those that nobody emitted
MANY_LINKS = 100  # more are drawn paler
SMALLEST = 1.8  # pixels in the radius of an agent that can still be seen
NEW = "just arrived"
NOWHERE = (np.nan, np.nan)
LAYER_COLORS = ("#5aa469", "#b08968", "#9d8ec7")
ROW_OF_HEXAGONS = np.sqrt(3) / 2

SHAPES = ("dot", "square", "triangle", "diamond", "wedge")
# At these scales, each looks as large as a dot.
SCALES = {"square": 0.9, "triangle": 1.2, "wedge": 1.2, "diamond": 1.2}
MARKERS = {
    "o": "dot",
    ".": "dot",
    "s": "square",
    "^": "triangle",
    "v": "wedge",
    "D": "diamond",
    "d": "diamond",
    "x": "cross",
    "X": "cross",
}
NARROWEST = 330  # pixels across a chart, on a phone
HEADING = 50  # pixels for a title and a legend
MESA_SIZE = 50  # the area of a marker in Mesa's portrayals, by default
SCALE = colormaps["viridis"].resampled(33)  # for colors that are numbers
MOST_KEYS = 5  # of that scale

Portrayal = Callable[[mesa.Agent], Any]


class Scene(NamedTuple):
    """A drawn space, and the place in it of each agent: NaN for one that is nowhere.

    `room` is the distance from each agent to its nearest neighbor, in the plot's units. `limits` has a sentence for
    each thing that the picture does not show as it is.
    """

    plot: Plot
    agents: Sequence[mesa.Agent]
    x: Array
    y: Array
    room: Array | float = 1
    limits: Sequence[str] = ()


def bare_plot(title: str, width: float, height: float, equal: bool = False) -> Plot:
    """A plot without axes, in which (0, 0) is the middle of the lowest, leftmost unit square."""
    return Plot(title, Axis(None, -0.5, width - 0.5), Axis(None, -0.5, height - 0.5), equal=equal)


def _spaces_of(model: mesa.Model) -> list[Any]:
    """The model's spaces, under whichever names it has them. The one that Mesa would draw comes first."""
    own = [getattr(model, "grid", None), getattr(model, "space", None), *vars(model).values()]
    return list({id(value): value for value in own if _is_space(value)}.values())


def _is_space(value: object) -> bool:
    """Mesa has spaces in three modules, of which later versions may lack two."""
    homes = ("mesa.space", "mesa.experimental.continuous_space")
    older = any(base.__module__.startswith(homes) for base in type(value).__mro__)
    return isinstance(value, DiscreteSpace) or (older and (hasattr(value, "torus") or hasattr(value, "G")))


def scene_of(model: mesa.Model, title: str) -> Scene:
    """A grid as tiles, a continuous space as it is, a network with its links, and no space as rows of agents.

    A social model's organisms come first, in the order of `model.group`.
    """
    social = isinstance(model, SocialModel)
    members, spaces = list(model.group) if social else [], _spaces_of(model)
    agents = list(dict.fromkeys([*members, *model.agents]))[:MOST_DRAWN]
    if not spaces:
        agents = members[:MOST_DRAWN] or agents
        columns = max(int(np.ceil(np.sqrt(1.5 * len(agents)))), 1)
        rows, across = np.divmod(np.arange(len(agents)), columns)
        limits = [] if social else ["The model has none of Mesa’s spaces, so the agents stand in rows"]
        top = rows.max(initial=0)
        return Scene(bare_plot(title, columns, top + 1), agents, across, top - rows, limits=limits)
    space, limits = spaces[0], []
    if len(spaces) > 1:
        limits.append(f"Of the model’s {len(spaces)} spaces, only its {type(space).__name__} is drawn")
    if (dimensions := len(getattr(space, "dimensions", ()))) > 2:
        limits.append(f"Only the first 2 of its {dimensions} dimensions are drawn")
    places = [_place_of(agent, space) for agent in agents]
    if nowhere := sum(place is None for place in places):
        limits.append(f"{nowhere:,} without a place {'is' if nowhere == 1 else 'are'} not drawn")
    if hasattr(space, "in_bounds") or (hasattr(space, "x_max") and not dimensions):
        plot, (x, y) = _expanse(title, space), _on_plane(places)
        return Scene(plot, agents, x, y, (plot.x.high - plot.x.low) / 30, limits)
    if isinstance(space, Grid) or hasattr(space, "width"):
        plot, (x, y) = _tiles(title, space, limits), _centers(space, *_on_plane(places))
    else:
        # A social model's network has a layout only because Mesa wants one.
        plot, centers = _network(title, space, limits, as_laid_out=not social)
        x, y = _on_plane([centers.get(place) for place in places])
    # A patch of ground fills its cell, and those who move stand on it.
    right, up, room = _spread([*zip(x.tolist(), y.tolist(), map(_is_fixed, agents), strict=True)])
    return Scene(plot, agents, x + right, y + up, room, limits)


def _is_fixed(agent: mesa.Agent) -> bool:
    return isinstance(agent, FixedAgent)


def _place_of(agent: mesa.Agent, space: Any) -> Any:
    """An agent's coordinates or node, or None."""
    if isinstance(space, DiscreteSpace):
        return getattr(getattr(agent, "cell", None), "coordinate", None)
    if hasattr(space, "dimensions"):
        return agent.position if getattr(agent, "space", None) is space else None
    return agent.pos


def _on_plane(places: Sequence[Any]) -> Array:
    """The x and y of places that have any number of dimensions."""
    points = [NOWHERE if place is None else (*place, 0)[:2] for place in places]
    return np.reshape(points, (-1, 2)).astype(float).T


def _expanse(title: str, space: Any) -> Plot:
    """A continuous space. One that is a line gets some height."""
    if hasattr(space, "dimensions"):
        across, *others = space.dimensions.tolist()
        up = others[0] if others else np.ptp(across) * np.array([-0.05, 0.05])
    else:
        across, up = (space.x_min, space.x_max), (space.y_min, space.y_max)
    plot = Plot(title, Axis(None, *across), Axis(None, *up), equal=True)
    plot.boxes(across, up, SHADE)
    return plot


def _spread(places: Sequence[Hashable]) -> tuple[Array, Array, Array]:
    """Offsets that set apart those who share a place, within a unit square, and the distance between them."""
    seen: Counter[Hashable] = Counter()
    ranks = np.zeros(len(places), int)
    for k, place in enumerate(places):
        ranks[k] = seen[place]
        seen[place] += 1
    crowds = np.array([seen[place] for place in places], int)
    side = np.ceil(np.sqrt(crowds)).astype(int)
    rows = -(-crowds // side)
    return (ranks % side + 0.5) / side - 0.5, ((rows - 1) / 2 - ranks // side) / side, 1 / side


def _centers(grid: Any, column: Array, row: Array) -> tuple[Array, Array]:
    if isinstance(grid, HexGrid):  # Mesa's even rows lie further to the right
        return column + (row + 1) % 2 / 2, row * ROW_OF_HEXAGONS
    return column, row


def _tiles(title: str, grid: Any, limits: list[str]) -> Plot:
    """The cells, and over them each layer of numbers, such as a resource. The darkest cell has the most."""
    columns, rows, *_ = (*grid.dimensions, 1) if isinstance(grid, Grid) else (grid.width, grid.height)
    hexagons = isinstance(grid, HexGrid)
    if not hexagons and any("Hex" in base.__name__ for base in type(grid).__mro__):
        limits.append("Its hexagons are drawn as squares")
    x, y = _centers(grid, *np.divmod(np.arange(columns * rows), rows))
    height = y.max() + (1.08 if hexagons else 1)
    plot = bare_plot(title, x.max() + 1, height, equal=hexagons or min(columns, rows) > 7)
    arrays = property_layers(grid)
    flat = [
        name for name, data in arrays.items() if data.shape == (columns, rows) and data.dtype.kind in "biuf"
    ]
    layers = {name: np.nan_to_num(arrays[name].astype(float)) for name in flat[: len(LAYER_COLORS)]}
    if left_out := [name for name in arrays if name not in layers]:
        limits.append(f"These layers are not drawn: {', '.join(left_out)}")
    if hexagons:
        plot.y = plot.y._replace(low=-0.58)
        plot.hexagons(x, y, SHADE)
    elif columns * rows > MOST_DRAWN // 4:
        plot.boxes((-0.5, columns - 0.5), (-0.5, rows - 0.5), SHADE)
    else:
        plot.boxes((x - 0.47, x + 0.47), (y - 0.47, y + 0.47), SHADE)
    for (name, data), color in zip(layers.items(), LAYER_COLORS, strict=False):
        low, high = min(data.min(), 0), data.max()
        strength = 0.5 / min(len(layers), 2) * (data - low) / (high - low or 1)
        if hexagons:
            plot.hexagons(x, y, color, alphas=strength.ravel().round(2).tolist())
        else:
            plot.heat((-0.5, columns - 0.5), (-0.5, rows - 0.5), strength.T, [color] * rows, sharp=True)
        plot.boxes(([], []), ([], []), color, alpha=0.5, label=f"{label_of(name)}, up to {high:.3g}")
    return plot


def _network(
    title: str, space: Any, limits: list[str], as_laid_out: bool
) -> tuple[Plot, dict[Hashable, tuple[float, float]]]:
    """The nodes and their links, and where each node is: at its own position if all have one, and else on a ring."""
    if hasattr(space, "G"):
        nodes, links = list(space.G), list(space.G.edges())
        if space.G.is_directed():
            limits.append("The directions of the links are not drawn")
    else:
        nodes = [cell.coordinate for cell in space.all_cells]
        pairs = ((cell, other) for cell in space.all_cells for other in cell.connections.values())
        links = [(cell.coordinate, other.coordinate) for cell, other in pairs]
    own = node_positions(space) if as_laid_out else None
    x, y = _ring(len(nodes)) if own is None else _fitted(_on_plane(own))
    centers = dict(zip(nodes, zip(x, y, strict=True), strict=True))
    plot = bare_plot(title, x.max(initial=0) + 1, y.max(initial=0) + 1, equal=True)
    if len(links) > MOST_DRAWN:
        limits.append(f"{MOST_DRAWN:,} of the {len(links):,} links are drawn")
    ends = [centers.get(node) for link in links[:MOST_DRAWN] for node in (*link, None)]
    across, up = _on_plane(ends)
    plot.line(across, up, FAINT, width=0.8, alpha=0.5 if len(links) > MANY_LINKS else 1)
    plot.dots(x, y, FAINT, shape="ring", size=1)
    return plot, centers


def _ring(nodes: int) -> Array:
    # Every second node lies further in, so that a link to the next but one does not hide under the ring.
    number, radius = np.arange(nodes), max(nodes / 8, 1)
    turn, inward = 2 * np.pi * number / max(nodes, 1), 0.25 if nodes > 11 else 0
    return radius + radius * (1 - inward * (number % 2)) * np.array([np.sin(turn), np.cos(turn)])


def _fitted(points: Array) -> Array:
    """The same shape from (0, 0), at a scale on which each node has room for a unit square."""
    points = points - points.min(axis=1, keepdims=True)
    return points * 2.5 * np.sqrt(points.shape[1]) / (points.max() or 1)


class Style(NamedTuple):
    """How one agent is drawn."""

    color: str
    shape: str
    scale: float = 1
    alpha: float = 1
    level: float = 1  # higher ones are drawn over lower ones


_hex = lru_cache(maxsize=1024)(to_hex)


@lru_cache(maxsize=64)
def _color_of_picture(path: str) -> str | None:
    """The mean color of a marker that is a PNG file, or None for any other marker."""
    if not path.lower().endswith(".png") or not Path(path).is_file():
        return None
    pixels = np.atleast_3d(imread(path))
    shown = pixels[..., 3] if pixels.shape[2] == 4 else None
    red, green, blue = (
        np.average(pixels[..., k % pixels.shape[2]], weights=shown).clip(0, 1) for k in range(3)
    )
    return to_hex((red, green, blue))


def _portrayed(scene: Scene, portrayal: Portrayal) -> tuple[list[Style | None], dict[str, Style], list[str]]:
    """The styles that Mesa's `agent_portrayal` gives, the key to colors that are numbers, and what is not shown."""
    given = [portrayal(agent) for agent in scene.agents]
    looks = [look if look is None or isinstance(look, dict) else vars(look) for look in given]
    colors = [look.get("color") for look in looks if look]
    numbers = sorted(filter(np.isfinite, {float(color) for color in colors if isinstance(color, Real)}))

    def color_of(color: Any) -> str:
        if isinstance(color, Real):
            on_scale = np.interp(float(color), (numbers[0], numbers[-1]), (0, 1)) if numbers else np.nan
            color = SCALE(on_scale) if np.isfinite(on_scale) else OTHER
        return _hex(color if isinstance(color, str) else tuple(color))

    def style_of(look: dict[str, Any]) -> Style:
        marker = look["marker"] if isinstance(look.get("marker"), str) else ""
        scale = np.clip(np.sqrt((look.get("size") or MESA_SIZE) / MESA_SIZE), 0.3, 1.4)
        color, alpha, level = (
            usual if look.get(name) is None else look[name]
            for name, usual in (("color", "tab:blue"), ("alpha", 1), ("zorder", 1))
        )
        color = _color_of_picture(marker) or color_of(color)
        return Style(
            color, MARKERS.get(marker, "dot"), round(float(scale), 1), round(float(alpha), 1), float(level)
        )

    keyed = np.linspace(numbers[0], numbers[-1], MOST_KEYS).tolist() if len(numbers) > MOST_KEYS else numbers
    limits = []
    if any(str(look.get("marker") or "o") not in MARKERS for look in looks if look):
        limits.append("Markers that the lab lacks are drawn as dots")
    if hidden := sum(look is None for look in looks):
        limits.append(f"The portrayal leaves out {hidden:,}")
    key = {f"{number:,.4g}": Style(color_of(number), "patch") for number in keyed}
    return [None if look is None else style_of(look) for look in looks], key, limits


def _own_behaviors(model: SocialModel) -> list[tuple[int, str, str]]:
    """The behaviors by which organisms are drawn: those of their own roles, and of no other that they also play."""
    main = repertoire_of(model).main
    return [entry for entry in behavior_colors(model) if any(entry[1] in role.behaviors for role in main)]


def _organism_styles(scene: Scene, model: SocialModel) -> tuple[list[Style | None], dict[str, Style]]:
    """Color shows the behavior. Shape shows the kind or role if there are several, and else the behavior too."""
    groups, behaviors = list(history_of(model).groups), model.group.behavior[:MOST_DRAWN].tolist()
    looks = [Style(color, SHAPES[k % 3]) for k, color in enumerate(colors_for(model.behaviors))]
    looks.append(Style(OTHER, "ring"))
    new = {NEW: looks[-1]} if newcomers(model) else {}
    if len(groups) < 2:
        return [looks[k] for k in behaviors], {name: looks[k] for k, name, _ in _own_behaviors(model)} | new
    shapes = dict(zip(groups, cycle(SHAPES)))
    key = {name: Style(color, "patch") for _, name, color in _own_behaviors(model)}
    key |= dict.fromkeys(new, Style(OTHER, "patch"))
    key |= {group: Style(FAINT, shape) for group, shape in shapes.items()}
    drawn = zip(behaviors, scene.agents, strict=False)
    return [Style(looks[k].color, shapes[group_of(organism)]) for k, organism in drawn], key


def _styles(scene: Scene, model: mesa.Model) -> tuple[list[Style | None], dict[str, Style]]:
    """The style of each agent, and the key. Agents that are not a social model's organisms go by their class."""
    social = isinstance(model, SocialModel)
    styles, key = _organism_styles(scene, model) if social else ([], {})
    kinds = [kind for kind in model.agents_by_type if not (social and issubclass(kind, Organism))]
    others = {
        kind: Style(GROUPS[k % len(GROUPS)], SHAPES[(len(SHAPES) - 1 - k if social else k) % len(SHAPES)])
        for k, kind in enumerate(kinds)
    }
    if not all(issubclass(kind, FixedAgent) for kind in model.agents_by_type):
        ground = [kind for kind in kinds if issubclass(kind, FixedAgent)]
        # A patch may be bare or grown, which only a portrayal can tell. So the first has no color.
        colors = (FAINT, *(others[kind].color for kind in ground[1:]))
        for kind, color in zip(ground, colors, strict=False):
            others[kind] = Style(color, "square", 1.4, alpha=0.2, level=0)
    for agent, x in zip(scene.agents[len(styles) :], scene.x[len(styles) :], strict=True):
        styles.append(others.get(type(agent)))
        if np.isfinite(x) and type(agent) in others:
            key[type(agent).__name__] = others[type(agent)]
    return styles, key


def draw_agents(
    scene: Scene, model: mesa.Model, watched: Organism | None, height: int, portrayal: Portrayal | None = None
) -> list[str]:
    """Draw the agents, and give a sentence for each thing that is not shown as it is.

    Organisms get their numbers and their recent behavior, if there is room.
    """
    plot, room = scene.plot, np.broadcast_to(scene.room, len(scene.agents))
    styles, key, limits = *_styles(scene, model), list[str]()
    if portrayal:
        try:
            styles, key, limits = _portrayed(scene, portrayal)
        except Exception as error:  # a user's function may raise anything
            limits = [f"The portrayal failed, and is not used: {explain(error)}"]
    unit = min(NARROWEST / (plot.x.high - plot.x.low), (height - HEADING) / (plot.y.high - plot.y.low))
    pixels = unit * room
    # Those who share a cell overlap before they become too small to tell apart.
    sizes = np.clip(
        np.minimum(0.4 * pixels, np.maximum(0.26 * pixels, 10)), min(max(0.3 * unit, 1.5), 4), 26
    ).round(1)
    organisms = np.array([isinstance(agent, Organism) for agent in scene.agents], bool)
    # On a ring, bars would hide the links.
    if isinstance(model, SocialModel) and history_of(model).logged and not plot.equal:
        _draw_shares(scene, model, np.flatnonzero(organisms & (pixels > 30)), room)
    alike: dict[tuple[Style, float], list[int]] = defaultdict(list)
    for k, (style, size) in enumerate(zip(styles, sizes.tolist(), strict=True)):
        if style:
            alike[style, size].append(k)
    for (style, size), who in sorted(
        alike.items(), key=lambda item: (item[0][0].level, -item[0][0].scale * item[0][1])
    ):
        size = max(size * style.scale, min(size, SMALLEST)) * SCALES.get(style.shape, 1)
        plot.dots(scene.x[who], scene.y[who], style.color, shape=style.shape, size=size, alpha=style.alpha)
    for label, style in key.items():
        plot.dots([], [], style.color, shape=style.shape, size=5, alpha=style.alpha, label=label)
    if len(numbered := np.flatnonzero(organisms & (sizes >= 7)).tolist()):
        inks = [_ink_on(styles[k]) for k in numbered]
        numbers = [str(scene.agents[k].unique_id) for k in numbered]
        plot.text(
            scene.x[numbered],
            scene.y[numbered],
            numbers,
            inks,
            size=min(round(1.1 * sizes[numbered].min()), 14),
        )
    if watched in scene.agents:
        k = scene.agents.index(watched)
        plot.dots(scene.x[k], scene.y[k], shape="ring", size=1.27 * sizes[k] + 1.5, width=2)
    return [*scene.limits, *limits]


def _ink_on(style: Style | None) -> str:
    dark = style and style.shape != "ring" and sum(bytes.fromhex(style.color[1:])) < 330
    return "#ffffff" if dark else INK


def _draw_shares(scene: Scene, model: SocialModel, places: Array, room: Array) -> None:
    """A bar under each of these organisms, divided as its last ticks were."""
    history = history_of(model)
    columns = {k: column for k in places if (column := history.column(scene.agents[k])) is not None}
    who, shown = list(columns), _own_behaviors(model)
    made, room = history.recent["behavior"][-LATELY:, list(columns.values())].sum(axis=0), room[who]
    turns = np.maximum(made[:, [k + 1 for k, _, _ in shown]].sum(axis=1), 1)
    left, bottom = scene.x[who] - 0.4 * room, scene.y[who] - 0.45 * room
    for k, _, color in shown:
        right = left + 0.8 * room * made[:, k + 1] / turns
        scene.plot.boxes((left, right), (bottom, bottom + 0.1 * room), color, alpha=1 if k >= 0 else 0.35)
        left = right


def census(model: mesa.Model) -> str:
    """How many organisms are doing what or, in any other model, how many agents there are of each class."""
    drawn = f". The first {MOST_DRAWN:,} are drawn" if len(model.agents) > MOST_DRAWN else ""
    if not isinstance(model, SocialModel):
        kinds = {kind.__name__: len(agents) for kind, agents in model.agents_by_type.items() if agents}
        return (
            "Now: " + (", ".join(f"{count:,} {name}" for name, count in kinds.items()) or "no agents") + drawn
        )
    if not model.tick:
        return f"{len(model.group):,} organisms, before the first tick"
    counts = model.group.counts()
    doing = [
        f"{counts[name]:,} {name}"
        for k, name, _ in behavior_colors(model)
        if counts[name] or len(counts) <= MOST_LISTED
    ]
    if new := newcomers(model):
        doing.append(f"{new:,} {NEW}")
    return f"Now: {', '.join(doing) or 'no turns'}{drawn}"


@solara.component
def Space(
    model: mesa.Model,
    organism: Organism | None = None,
    height: int = MESA_CELL,
    agent_portrayal: Portrayal | None = None,
) -> solara.Element:
    """Any model's grid, network or continuous space, with its layers and agents, and a ring round the one given.

    Organisms are colored by behavior, and other agents by class, unless Mesa's `agent_portrayal` is given.
    """
    update_counter.get()
    scene = scene_of(model, "The group")
    limits = draw_agents(scene, model, organism, height, agent_portrayal)
    return Chart(scene.plot, ". ".join([census(model), *limits]), height)


def portray(agent: mesa.Agent) -> AgentPortrayalStyle:
    """An `agent_portrayal` that colors organisms by what they have just done."""
    group = agent.model.group
    behavior = group.behavior[group.index(agent)] if isinstance(agent, Organism) else -1
    return AgentPortrayalStyle(color=[*colors_for(agent.model.behaviors), OTHER][behavior], size=150)
