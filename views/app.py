"""The lab as a whole: its addresses, its menu, and what it shows if a page fails or there is none."""

import difflib
import logging
import re
import secrets
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

import solara

from .components.layout import Button, Keeping, Look, Tag, Trouble
from .mistakes import explain
from .page import Page, Subpage
from .pages import GROUPS, all_pages, path_of
from .tabs import TABS, HistoryEntry, PageState, connect, disconnect, history_entry

logger = logging.getLogger(__name__)
LONGEST_PATH = 80  # characters of a mistyped address that are read


class Place(NamedTuple):
    """Where the browser is: the key of the entry in its history, the address, and what is kept for it."""

    entry: str
    path: str
    page: type[Page] | None
    state: PageState


@solara.component_vue("components/browser/menu.vue", vuetify=False)
def _Menu(
    menu: dict[str, Any], tab: str, onward: str, event_arrive: Callable[[dict[str, Any]], None]
) -> None: ...


def _link(page: type[Page]) -> dict[str, str]:
    return {"title": page.title, "path": f"/{path_of(page)}", "blurb": page.blurb}


def nearest_page(path: str) -> type[Page] | None:
    """The page whose address or title is most like a part of this path, if any is like it."""
    pages = {word.lower(): page for page in all_pages() for word in (page.title, page.name)}
    parts = re.split(r"[/&=.]", path.lower())
    for cutoff in (1, 0.6):
        for part in parts:
            for near in difflib.get_close_matches(part, pages, 1, cutoff):
                return pages[near]
    return None


def _NoSuchPage(place: Place, root: str) -> solara.Element:
    path = unquote(place.path)[:LONGEST_PATH]
    advice: list[solara.Element | str] = ["Choose a page from the menu above."]
    if near := nearest_page(path):
        address = f"{root}/{path_of(near)}?{place.state.query}".removesuffix("?")
        advice = ["Did you mean ", Tag("a", "", near.title, href=address), "? The menu has all the others."]
    heading = Tag("h1", "", f"The lab has no page “{path}”")
    return Tag("main", "lab-home", heading, Tag("p", "", *advice)).key(f"no page {place.entry}")


@solara.component
def Shell(children: Sequence[solara.Element] = ()) -> solara.Element:
    """The menu, over the present page. The page waits until the browser has said which tab this is, and where."""
    root, pages = solara.use_router().root_path, all_pages()
    error, clear = solara.use_exception()
    key, set_key = solara.use_state("")
    place, set_place = solara.use_state(Place("", "", None, PageState()))
    onward, set_onward = solara.use_state("")
    solara.use_effect(lambda: (lambda: disconnect(key)) if key else None, [key])

    def arrive(at: dict[str, Any]) -> None:
        known = key or (at["tab"] if at["tab"] in TABS else secrets.token_urlsafe())
        tab = TABS[key] if key else connect(known)
        page = next((page for page in pages if at["path"] in (page.name, path_of(page))), None)
        query = at["query"].removeprefix("?")
        state = tab.visit(at["entry"], page.name, query, at["anew"]) if page else PageState(query)
        set_key(known)
        set_onward("")
        set_place(Place(at["entry"], at["path"], page, state))
        clear()

    def start_again() -> None:
        place.state.reopen("")
        clear()

    history_entry.provide(HistoryEntry(place.entry, lambda query: set_onward(f"?{query}")))
    groups = [[group, [_link(page) for page in pages if page.group == group]] for group in GROUPS]
    menu = {"home": _link(pages[0]), "groups": groups, "here": place.page and _link(place.page)}
    body = []
    if error:
        logger.error("A page failed", exc_info=error)
        message = Trouble(f"This page stopped: {explain(error)}")
        body = [Tag("main", "lab-home", message, Button("Start the page again", start_again))]
    elif place.page:
        body = [Keeping(place.state, "main", [Subpage(place.page)]).key(f"page {place.entry}")]
    elif place.entry:
        body = [_NoSuchPage(place, root)]
    title = solara.Title(place.page.title if place.page else pages[0].title)
    return Tag(
        "div", "lab", Look(), title, _Menu(menu=menu, tab=key, onward=onward, event_arrive=arrive), *body
    )


class _AnyPath(str):
    """Solara has no route for all addresses, and finds a route by comparing its path with each part of one."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return True


def lab_routes() -> list[solara.Route]:
    """One route, which leads every address to the shell."""
    return [solara.Route(_AnyPath("/"), component=solara.Div, layout=Shell)]
