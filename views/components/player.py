"""The play controls. The browser asks for each frame, so a closed or paused tab does no work."""

from collections.abc import Callable, Mapping
from typing import Any

import solara
from mesa.visualization.utils import force_update, update_counter
from reacton.core import get_render_context

from ..history import history_of
from ..live import LiveRun
from ..run import OperantRun
from ..tabs import refresh

SPEEDS = (1, 3, 10, 30, 100, 300, 1_000, 10_000)
COMPILING = "Compiling the model. This takes some seconds, the first time only."


@solara.component_vue("browser/player.vue", vuetify=False)
def _Player(
    setup: dict[str, Any],
    frame: dict[str, Any],
    event_ask: Callable[[dict[str, Any]], None],
    event_act: Callable[[str], None],
    event_zoom: Callable[[bool], None],
) -> None: ...


def _beyond_charts(live: LiveRun) -> object:
    """What the page shows outside its charts that playing can change: the controls, and who is there."""
    run, values = live.run, [str(live.value(name)) for name in live.parameters]
    if not isinstance(run, OperantRun):
        return values
    history = run.history
    return values, history.watchable(run.model), history.turnover, history.has_sessions, bool(run.forgotten)


def _about_changes(live: LiveRun) -> str:
    """What is still to come, or else what Replay and Reset will do. It never tells what an act will be."""
    run = live.run
    if not run:
        return ""
    if not run.planned:
        if live.earlier:
            return "This run began afresh, without the changes of the last one. Replay brings that one back."
        if run.latest:
            return "Replay repeats this run with its changes. Reset starts afresh with the present settings."
        return ""
    count, coming = len(run.planned), run.planned[0]
    if run.finished:
        return f"The run ended before {count:,} of its changes."
    what = f": {coming.label}" if coming.label else ""
    if count == 1:
        return f"1 change is still to come, after {run.unit} {coming.tick:,}{what}"
    return f"{count:,} changes are still to come. The next is after {run.unit} {coming.tick:,}{what}"


@solara.component
def Player(
    live: LiveRun,
    speed: int = 100,
    *,
    step: str = "Step",
    unit: str = "ticks",
    advance: Callable[[int], None] | None = None,
    actions: Mapping[str, Callable[[], None]] | None = None,
    clock: Callable[[Any], str] = lambda run: run.clock(),
    zooms: bool = True,
    playing: bool = False,
) -> solara.Element:
    """Play, pause, step, reset, replay, speed, and the choice between the recent past and the whole run.

    Parameters
    ----------
    live
        What is played.
    speed
        Units a second at first: one of `SPEEDS`.
    step, unit, advance
        For a page that does not move by ticks: the step button's label, what it counts, and how to move on.
    actions
        Further buttons, by label.
    clock
        Says where a run is.
    zooms
        Whether the page has a chart that can show the whole run.
    playing
        Whether it begins to play as soon as it appears. It does so once for a run, and not again after a reload.
    """
    update_counter.get()
    answered, renderer = solara.use_ref(0), get_render_context()
    run, busy = live.run, live.job.busy
    starts = solara.use_memo(lambda: playing and (not run or run.may_start_itself), [])
    if playing and run:
        run.may_start_itself = False

    def perform(action: Callable[[], object]) -> None:
        before = _beyond_charts(live)
        live.perform(action)
        with renderer:  # one pass over the page, where Mesa's signal alone would start one for each chart
            if _beyond_charts(live) == before:
                force_update()
            else:
                refresh()

    def ask(request: dict[str, Any]) -> None:
        answered.current, count = request["number"], int(request["count"])
        perform(lambda: live.started.play(count, advance) if count > 0 else None)

    def act(label: str) -> None:
        if label == "Reset":
            live.reset()
        elif label == "Replay":
            live.replay()
        elif actions:
            perform(actions[label])

    def zoom(whole: bool) -> None:
        perform(lambda: setattr(history_of(live.model), "shows_whole", bool(whole)))

    setup = {"speeds": SPEEDS, "speed": speed, "step": step, "unit": unit, "actions": list(actions or {})}
    setup["playing"] = starts and not answered.current
    ended = bool(run and run.finished)
    time = clock(run) if run else ""
    frame = {
        "number": answered.current,
        "clock": f"{time}, the end" if ended else time,
        "ready": bool(run) and not busy,
        "over": bool(live.trouble) or ended,
        "waiting": (live.job.progress or COMPILING) if busy else "",
        "trouble": live.trouble,
        "replays": bool(run and (run.changes or run.planned or live.earlier)),
        "changes": _about_changes(live),
        "whole": run.history.shows_whole if zooms and isinstance(run, OperantRun) else None,
    }
    return _Player(setup=setup, frame=frame, event_ask=ask, event_act=act, event_zoom=zoom)
