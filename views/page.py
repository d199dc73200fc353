"""What a page of the lab is, and the two pages that others build on: that of a live run, and that of any model."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, cast

import solara

from ..engine.parameters import parameters_of
from ..models import Chamber, SocialModel
from .components.controls import Controls, Seed, use_watched
from .components.files import RunFiles
from .components.group_charts import KindRecord, OwnRecord, Payoffs, Population
from .components.layout import Address, Groups, Look, Still, Tag
from .components.player import Player
from .components.reporters import Reporters
from .history import history_of
from .live import use_run
from .names import group_of
from .run import OperantRun
from .settings import Settings
from .setups import Setup
from .space import Portrayal, Space

TALL, SHORT = 290, 170  # two rows of charts fill a screen of 720 pixels
MOST_OTHER_GROUPS = 3  # kinds or roles that are charted beside the watched one's


class Page:
    """A page: its words as class attributes, and a method for each of its four parts.

    An instance is made each time the page is drawn. So `__init__` is the place for Solara's hooks, which fetch
    what the page shows: `use_settings` and `use_job` for a result that is computed, and `use_run` for a live model.

    Attributes
    ----------
    name
        The page's address, and the name of its PNG in `views/pictures`.
    title, lead
        The heading, which is also the name in the menu, and the sentence under it.
    order, group, blurb
        The place in the menu, where lower comes first, the heading there, and the text of the card on Home.
        The lab lists each class in `views/pages` that sets its own `order`.
    notice, tries
        The lines of "What to notice" and "What to try".
    settings
        What the address follows, if anything.
    has_charts
        Whether there is anything to draw yet.
    """

    name = title = lead = blurb = ""
    order, group = 100, "Watch"
    notice: Sequence[str] = ()
    tries: Sequence[str] = ()
    settings: Settings | None = None
    has_charts = True

    def bar(self) -> solara.Element:
        """What stands over the charts: the play controls, or the state of a job."""
        return Tag("div", "lab-player")

    def charts(self) -> list[solara.Element]:
        """The charts, which fill two columns."""
        return []

    def controls(self) -> list[solara.Element]:
        """The groups of controls at the side."""
        return []

    def files(self) -> solara.Element:
        """The buttons that save what the page shows."""
        return Tag("div")

    def draw(self) -> solara.Element:
        """The whole page. One that has another layout, such as Home, overrides this."""
        heading, stage = [Tag("h1", "", self.title), Tag("p", "", self.lead)], []
        if self.settings:
            heading.append(Address(self.settings.query()))
            if self.settings.notice:
                stage.append(Tag("p", "lab-trouble lab-notice", self.settings.notice, role="alert"))
        charts = self.charts() if self.has_charts else []
        stage += [self.bar().key("player"), Tag("div", "lab-charts", *charts).key("charts")]
        notes = [
            Tag("div", "", Tag("h2", "", title), Tag("ul", "", *(Tag("li", "", line) for line in lines)))
            for title, lines in (("What to notice", self.notice), ("What to try", self.tries))
        ]
        return Tag(
            "div",
            "lab-page",
            Look(),
            Tag("header", "lab-heading", *heading),
            Tag("div", "lab-stage", *stage),
            Still(Tag("aside", "lab-controls", *self.controls())),
            Still(Tag("footer", "lab-notes", *notes, self.files())),
        )

    @classmethod
    def component(cls) -> Callable[[], solara.Element]:
        """The page as a Solara component without arguments, for an address or a notebook."""

        @solara.component
        def LabPage() -> solara.Element:
            return cls().draw()

        return LabPage


@solara.component
def Subpage(page: Callable[..., Page], *arguments: object) -> solara.Element:
    """A page within another, which makes it with these arguments."""
    return page(*arguments).draw()


class LivePage(Page):
    """A page that plays the model of its `setup`.

    Attributes
    ----------
    live
        The settings, with the run that takes their changes.
    run
        That run as it was when drawing began, for a page whose model is one of operantlab's. It is None until the
        first has been built. Until then `charts` is not called, and the play controls do nothing.
    """

    setup: Setup

    def __init__(self) -> None:
        self.settings = self.live = use_run(self.setup)
        self.run = cast(OperantRun, self.live.run)
        self.has_charts = self.run is not None

    def bar(self) -> solara.Element:
        return Player(self.live)

    def files(self) -> solara.Element:
        return RunFiles(self.name, self.live)


class ModelPage(LivePage):
    """The page of any Mesa model, with its space, its time series, its controls and one organism's own record.

    Attributes
    ----------
    parameter_groups
        The parameters under each heading. By default the interventions, and then the model's other parameters.
        Those left out are under "More of the model".
    own_charts
        Components that take the model, the watched organism and a height. By default the space, the model's
        reporters and, for a social model, the behavior and the payoffs.
    portrayal
        Mesa's `agent_portrayal`, for the default picture of the space.
    """

    parameter_groups: ClassVar[Mapping[str, Sequence[str]]] = {}
    own_charts: Sequence[Callable[..., solara.Element]] = ()
    portrayal: Portrayal | None = None

    def __init__(self) -> None:
        super().__init__()
        self.watched, self.watch_control = use_watched(self.live)
        self.is_social = issubclass(self.setup.model, SocialModel)

    def bar(self) -> solara.Element:
        if issubclass(self.setup.model, SocialModel | Chamber):
            return Player(self.live)
        return Player(self.live, 10, unit="steps")

    def charts(self) -> list[solara.Element]:
        model, watched = self.live.model, self.watched
        if self.own_charts:
            return [
                chart(model, watched, TALL if k < 2 else SHORT) for k, chart in enumerate(self.own_charts)
            ]
        if not self.is_social:
            space = Space(model, None, 2 * SHORT + 47, self.portrayal)
            return [Tag("div", "lab-tall", space), Reporters(model, None, SHORT)]
        history = history_of(model)
        one_of = {group_of(organism): organism for organism in history.watchable(model)}
        others = [organism for group, organism in one_of.items() if watched and group != group_of(watched)]
        charts = [
            Space(model, watched, TALL, self.portrayal),
            KindRecord(model, watched, TALL),
            *(KindRecord(model, other, SHORT).key(group_of(other)) for other in others[:MOST_OTHER_GROUPS]),
            Reporters(model, watched, SHORT),
        ]
        if history.turnover:
            charts.append(Population(model, watched, SHORT).key("population"))
        return [
            *charts,
            OwnRecord(model, watched, SHORT).key("own"),
            Payoffs(model, watched, SHORT).key("payoffs"),
        ]

    def controls(self) -> list[solara.Element]:
        live, setup = self.live, self.setup
        switches = getattr(setup.model, "interventions", ())
        of_organisms, of_run = (["agent", "n"], ["ticks", "block"]) if self.is_social else ([], [])
        apart = [*of_organisms, *of_run]
        own = [
            name for name in {**setup.own, **parameters_of(setup.model)} if name not in (*switches, *apart)
        ]
        groups = self.parameter_groups or {"Interventions": switches, "Model": own}
        placed = {*apart, "seed", *(name for names in groups.values() for name in names)}
        shown = {title: Controls(live, names) for title, names in groups.items()}
        if self.is_social:
            shown["Organisms"] = [self.watch_control, *Controls(live, of_organisms)]
        folded = {
            "More of the model": Controls(live, [name for name in own if name not in placed]),
            "Agent parameters": Controls(
                live, [name for name in live.parameters if name not in {*own, *placed}]
            ),
        }
        seed = Seed(live) if setup.seed_keyword else []
        return [
            *Groups(shown),
            *Groups(folded, folded=True),
            *Groups({"Run": [*Controls(live, of_run), *seed]}),
        ]
