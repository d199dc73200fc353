"""What a browser tab keeps for each of its pages, across the menu, Back and a reload.

A reload gives Solara a new kernel, and with it new reactive variables. So pages keep plain objects here, and
`refresh` draws them again after a change.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

import solara
from mesa.visualization.utils import force_update

T = TypeVar("T")
GRACE = 300  # seconds for which a closed tab's pages wait for it to come back
MOST_EARLIER = 10  # runs that only Back leads to. One before those starts again from its address


@dataclass(eq=False)
class PageState:
    """The query of the address at which a page was opened, and what it keeps, each with its dependencies.

    Where one path has several pages, `which` is the part of the query that names this one.
    """

    query: str = ""
    which: str = ""
    kept: dict[str, tuple[Sequence[object], Any]] = field(default_factory=dict)

    def forget(self, *names: str) -> None:
        """Let go of these objects, and end any work of theirs."""
        for name in names:
            _, value = self.kept.pop(name, ((), None))
            getattr(value, "cancel", lambda: None)()

    def cancel(self) -> None:
        """Let go of all that is kept."""
        self.forget(*self.kept)

    def reopen(self, query: str) -> None:
        """Begin again as if the page had been opened with this query."""
        self.cancel()
        self.query = query
        refresh()


@dataclass(eq=False)
class BrowserTab:
    """What one tab has visited.

    Attributes
    ----------
    entries
        The state for each entry in the browser's history, by its key, with the one on view last.
    latest
        The state that each page last showed, by the page's name.
    """

    entries: dict[str, PageState] = field(default_factory=dict)
    latest: dict[str, PageState] = field(default_factory=dict)
    expiry: threading.Timer | None = None
    connections: int = 0

    def visit(self, entry: str, page: str, query: str, anew: bool = False) -> PageState:
        """The state to show. An entry keeps its own, a link gets a new one, and the menu leads to the latest."""
        state = self.entries.pop(entry, None)
        if not state and not query and not anew:
            state = self.latest.get(page)
        self.entries[entry] = self.latest[page] = state or PageState(query)
        newest_first = dict.fromkeys(reversed(self.entries.values()))
        earlier = [state for state in newest_first if state not in self.latest.values()]
        self.forget(*earlier[MOST_EARLIER:])
        return self.latest[page]

    def forget(self, *states: PageState) -> None:
        """Let go of all that these keep."""
        self.entries = {entry: state for entry, state in self.entries.items() if state not in states}
        for state in states:
            state.cancel()


class HistoryEntry(NamedTuple):
    """The key of the browser's present entry, and a function that goes on to the same page with another query."""

    key: str
    follow: Callable[[str], None]


TABS: dict[str, BrowserTab] = {}
page_state = solara.create_context(cast(PageState | None, None))  # None outside the lab, as in a notebook
history_entry = solara.create_context(cast(HistoryEntry | None, None))
revision = solara.reactive(0)


def connect(key: str) -> BrowserTab:
    """The tab that the browser knows by this key."""
    tab = TABS.setdefault(key, BrowserTab())
    tab.connections += 1
    if tab.expiry:
        tab.expiry.cancel()
    return tab


def disconnect(key: str) -> None:
    """Forget a tab soon, unless it comes back. After a reload, the new connection may be here before this call."""
    tab = TABS[key]
    tab.connections -= 1
    if not tab.connections:
        tab.expiry = threading.Timer(GRACE, lambda: TABS.pop(key).forget(*tab.entries.values()))
        tab.expiry.daemon = True
        tab.expiry.start()


def refresh() -> None:
    """Draw the present page again, and its charts."""
    revision.value = revision.peek() + 1
    force_update()


def use_page_state() -> PageState:
    """A Solara hook: what this tab keeps for the present page. The caller is drawn again at each `refresh`."""
    revision.get()
    own = solara.use_memo(PageState, [])
    return solara.use_context(page_state) or own


def use_link() -> Callable[[str], None]:
    """A Solara hook: a function that opens the present page anew with a query. In the lab, Back then returns."""
    state, entry = use_page_state(), solara.use_context(history_entry)
    return entry.follow if entry else state.reopen


def use_kept(name: str, make: Callable[[], T], dependencies: Sequence[object] = ()) -> T:
    """Like Solara's `use_memo`, for a value that outlasts a visit to another page, and a reload."""
    state = use_page_state()
    if name not in state.kept or state.kept[name][0] != dependencies:
        state.forget(name)
        state.kept[name] = dependencies, make()
    return state.kept[name][1]


def use_kept_state(name: str, initial: T) -> tuple[T, Callable[[T], None]]:
    """Like Solara's `use_state`, for a value that outlasts a visit to another page, and a reload."""
    holder = use_kept(name, lambda: [initial])

    def change(value: T) -> None:
        holder[0] = value
        refresh()

    return holder[0], change
