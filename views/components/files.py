"""Buttons that save what a page shows, and one that takes a file from the user."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import solara

from ...batch import csv_text
from ..collected import model_reports, reporters_table
from ..links import LONGEST, TOO_LONG, written_changes
from ..live import LiveRun
from ..names import written
from ..run import MesaRun, OperantRun
from ..run_files import MOST_BYTES, reopen, saved, script
from ..tabs import history_entry
from .layout import Tag

Contents = Callable[[], str | pd.DataFrame]
Files = Mapping[str, tuple[str, Contents | None]]
FIGURE = "Figure"
MOST_LISTED = 20  # changes under a figure


@solara.component_vue("browser/takeaway.vue", vuetify=False)
def _SaveButtons(offer: dict[str, Any], file: dict[str, Any], event_want: Callable[[str], None]) -> None: ...


@solara.component
def SaveButtons(
    name: Callable[[], str],
    files: Files,
    footer: Callable[[], Sequence[str]] | None,
    note: str = "",
    ready: bool = True,
    link: bool = True,
    figure: bool = True,
) -> solara.Element:
    """A button for each file, one for the page's charts as a PNG, and one that copies the address.

    Parameters
    ----------
    name
        Gives the start of the files' names.
    files
        For each label, the end of the file's name and a function that makes its text or its table. With None
        in place of the function, the button waits.
    footer
        Gives the lines under the figure, which say how it was made. With None, the button waits.
    ready
        Whether there is a result to save. Until there is, the buttons for the files and the figure wait.
    link, figure
        Whether the page has these two buttons.
    """
    file, set_file = solara.use_state(dict[str, Any](number=0))
    in_lab = solara.use_context(history_entry) is not None
    if not ready:
        files, footer = {label: (ending, None) for label, (ending, _) in files.items()}, None

    def want(label: str) -> None:
        ending, make = files.get(label, ("", None))
        if label == FIGURE and footer:
            set_file({"number": file["number"] + 1, "name": f"{name()}.png", "footer": list(footer())})
        elif make:
            made = make()
            text = made if isinstance(made, str) else "\ufeff" + csv_text(made)  # Excel needs the mark
            set_file({"number": file["number"] + 1, "name": name() + ending, "text": text})

    buttons = [(label, make is not None) for label, (_, make) in files.items()]
    if figure:
        buttons.append((FIGURE, footer is not None))
    return _SaveButtons(
        offer={"files": buttons, "note": note, "link": link and in_lab}, file=file, event_want=want
    )


@dataclass(eq=False)
class Upload:
    """A file's name, and a function that gives its contents. They stay in one tab's memory, never on disk."""

    name: str
    contents: Callable[[], bytes]


@solara.component_vue("browser/upload.vue", vuetify=False)
def _Picker(picker: dict[str, Any], event_receive: Callable[[dict[str, str]], None]) -> None: ...


def FileButton(
    label: str, receive: Callable[[Upload], None], limit: int, excess: str, note: str = ""
) -> solara.Element:
    """Calls `receive` with each file that is dropped or chosen. With a note, it is a large area for dropping.

    A file of more than `limit` bytes is not sent, and the page shows its name and then `excess`.
    """
    return _Picker(
        picker={"label": label, "limit": limit, "excess": excess, "note": note},
        event_receive=lambda file: receive(Upload(file["name"], partial(base64.b64decode, file["base64"]))),
    )


def _tables(run: MesaRun) -> Files:
    model = run.model
    if isinstance(run, OperantRun):

        def counts(table: Callable[[], pd.DataFrame]) -> Contents:
            return lambda: run.with_schedules(table()).assign(seed=model.seed)

        tables = {
            "Events CSV": ("-events.csv", model.events),
            "Blocks CSV": ("-blocks.csv", counts(model.blocks)),
            "Totals CSV": ("-totals.csv", counts(model.totals)),
        }
        if run.history.has_sessions:
            tables["Sessions CSV"] = ("-sessions.csv", counts(model.sessions))
        return tables
    return (
        {"Reporters CSV": ("-reporters.csv", lambda: reporters_table(model))} if model_reports(model) else {}
    )


def _footer(live: LiveRun) -> list[str]:
    run = live.started
    began = {name: live.value(name) for name in live.parameters} | live.opening | run.at_start
    later = [
        f"{run.unit} {tick:,}, {live.label(name)}: {written(value)}" for tick, name, value, _ in run.changes
    ]
    if len(later) > MOST_LISTED:
        later[MOST_LISTED:] = [f"and {len(later) - MOST_LISTED:,} more"]
    shown = {
        name: value
        for name, value in began.items()
        if live.applies(name) and (value is not None or live.parameters[name].default is not None)
    }
    lines = [f"{run.tick:,} {run.unit}s. {live.in_words(shown)}."]
    if later:
        lines.append(f"Changed after {'; '.join(later)}.")
    return lines


def RunFiles(page: str, live: LiveRun) -> solara.Element:
    """The buttons that save a live run, and the one that opens a saved run. `page` begins the files' names."""
    run, files, note = live.run, dict[str, tuple[str, Contents | None]](), ""

    def open_saved(upload: Upload) -> None:
        live.begin(lambda job: reopen(live, page, upload.contents(), job))

    if run:
        files = {
            **_tables(run),
            "Python": ("_run.py", lambda: script(run, live.setup.imports)),
            "Save run": ("-run.json", lambda: saved(live, page)),
        }
        note = "Saving pauses the run."
        if getattr(run, "forgotten", 0):
            note += " The earliest events have been dropped. All other files cover the whole run."
        if len(written_changes(live.changed_settings)) > LONGEST:
            note += f" {TOO_LONG}"
        elif live.setup.acts:
            note += " A link holds the settings and their changes. Save run also keeps what you did by hand."
    return Tag(
        "div",
        "lab-files",
        SaveButtons(
            lambda: f"{page}-seed{live.opening['seed']}-{live.started.unit}{live.started.tick}",
            files,
            lambda: _footer(live),
            note,
            ready=bool(run) and not live.job.busy,
        ),
        FileButton("Open run", open_saved, MOST_BYTES, "is too large to be a run that the lab saved."),
    )
