"""The one look of the lab: the parts that pages are laid out with."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

import solara
from ipyvuetify import Html
from reacton import ipyvue

from ..tabs import PageState, history_entry, page_state

CSS = (Path(__file__).parent / "browser" / "lab.css").read_text(encoding="utf-8")

Child = solara.Element | str


@cache
def _widget_for(tag: str) -> type[Html]:
    """A class for each tag. Solara reuses a widget for another of its class, and the browser keeps its first tag."""
    return type(tag, (Html,), {})


def Tag(tag: str, classes: str = "", *children: Child, **attributes: str) -> solara.Element:
    """An HTML element. Strings among its children stay text."""
    return _widget_for(tag).element(tag=tag, class_=classes, children=list(children), attributes=attributes)


def Look() -> solara.Element:
    """The lab's style sheet."""
    return solara.Style(CSS)


@solara.component
def Button(
    label: str,
    on_click: Callable[[], object],
    pressed: bool | None = None,
    primary: bool = False,
    disabled: bool = False,
) -> solara.Element:
    """A button in the lab's look. One of a set to choose from says whether it is `pressed`."""
    state = {} if pressed is None else {"aria-pressed": str(pressed).lower()}
    if disabled:
        state["disabled"] = "disabled"
    button = Tag("button", "lab-button lab-play" if primary else "lab-button", label, **state)
    ipyvue.use_event(button, "click", lambda *_: on_click())
    return button


def Hint(*children: Child) -> solara.Element:
    """A remark in small print."""
    return Tag("p", "lab-hint", *children)


def Trouble(message: str) -> solara.Element:
    """What went wrong."""
    return Tag("p", "lab-trouble", message, role="alert")


def Waiting(message: str) -> solara.Element:
    """What the page is waiting for. It appears only if the wait is long enough to notice."""
    return Tag("p", "lab-waiting", message, role="status")


def Group(title: str, *children: Child, folded: bool = False) -> solara.Element:
    """Controls under a heading. A folded group opens on a click."""
    if folded:
        return Tag("details", "lab-group", Tag("summary", "", title), *children).key(title)
    return Tag("section", "lab-group", Tag("h2", "", title), *children).key(title)


def Groups(fields: Mapping[str, Sequence[solara.Element]], folded: bool = False) -> list[solara.Element]:
    """A group for each heading that has any controls."""
    return [Group(title, *children, folded=folded) for title, children in fields.items() if children]


@solara.component
def Still(element: solara.Element) -> solara.Element:
    """The element in a component of its own, which the renderer can skip whole while a model plays."""
    return element


@solara.component_vue("browser/address.vue", vuetify=False)
def _Address(entry: str, query: str) -> None: ...


@solara.component
def Address(query: str) -> solara.Element:
    """Keeps the query in the browser's address. A page in a notebook leaves the address alone."""
    entry, state = solara.use_context(history_entry), solara.use_context(page_state)
    if not entry or not state:
        return Tag("span")
    return _Address(entry=entry.key, query="&".join(filter(None, (state.which, query))))


@solara.component
def Keeping(state: PageState, tag: str, children: Sequence[solara.Element]) -> solara.Element:
    """An HTML element whose children keep their objects in this state."""
    page_state.provide(state)
    return Tag(tag, "", *children)
