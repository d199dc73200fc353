"""A live run as files: its tables, a script that repeats it, and a small file of data that the lab opens again."""

import json
import sys
from typing import Any

from .. import models
from ..engine import RULES_VERSION
from .collected import model_reports
from .endings import end_with_schedule
from .fingerprints import fingerprint
from .jobs import Job
from .live import LiveRun, Plan
from .mistakes import explain
from .run import MOST_TICKS, Change, MesaRun, OperantRun
from .setups import keywords

FORMAT = 2
UNSAID_IN_FORMAT_1 = {"shaping": {"arrangement": "leaps"}}  # settings whose defaults have changed since
MOST_BYTES = 1_000_000
NOT_A_RUN = "This is not a run that the lab saved. Choose a file whose name ends in -run.json."
BADLY_EDITED = f"{NOT_A_RUN} If you edited one, keep its keys as they were, and its ticks whole and in order."
ANOTHER_RUN = (
    "This is not the run that was saved: the same settings and changes gave other results. "
    "Either the model has been edited, or it draws random numbers that its seed does not decide."
)
SCRIPT_HEAD = '''"""A run from the live lab. To repeat it where operantlab is installed, type:  python FILE
Or, in operantlab's own folder:  uv run --no-dev python FILE
"""
'''


def script(run: MesaRun, imports: str = "") -> str:
    """Python that repeats a run. `imports` defines what is not built in."""
    kind, given = type(run.model), dict(run.keywords)
    needed: dict[str, list[str]] = {models.__name__: []}
    home = models.__name__ if getattr(models, kind.__name__, None) is kind else kind.__module__
    if home in sys.modules:
        needed[home] = [kind.__name__]
    if isinstance(run, OperantRun):
        needed[models.__name__].append("Pacer")
        if not all(call.name for call in run.calls):
            needed[end_with_schedule.__module__] = [end_with_schedule.__name__]
        if run.forgotten:
            del given["events"]
    lines = [SCRIPT_HEAD, imports] if imports else [SCRIPT_HEAD]
    lines += [f"from {module} import {', '.join(names)}" for module, names in needed.items() if names]
    lines += ["", f"model = {kind.__name__}(", *(f"    {keywords({k: v})}," for k, v in given.items()), ")"]
    lines += _paced_lines(run) if isinstance(run, OperantRun) else _stepped_lines(run)
    return "\n".join([*lines, ""])


def _paced_lines(run: OperantRun) -> list[str]:
    lines, now = ["pacer = Pacer(model)  # takes the model's own steps, and can pause within one"], 0
    for tick, name, value, _ in run.calls:
        if tick > now:
            lines.append(f"pacer.advance({tick - now})")
        lines.append(f"model.set({keywords({name: value})})" if name else "end_with_schedule(model)")
        now = tick
    if run.tick > now:
        lines.append(f"pacer.advance({run.tick - now})")
    if not run.forgotten:
        lines.append("events = model.events()")
    return [*lines, "totals = model.totals()", "print(totals.to_string(index=False))"]


def _stepped_lines(run: MesaRun) -> list[str]:
    lines = [f"for _ in range({run.tick}):", "    model.step()"]
    if hasattr(run.model, "datacollector") and model_reports(run.model):
        lines.append("print(model.datacollector.get_model_vars_dataframe().to_string())")
    return lines


def saved(live: LiveRun, page: str) -> str:
    """The run as JSON, with any changes that are still to come."""
    run, plan = live.started, live.plan
    contents = {
        "format": FORMAT,
        "rules": RULES_VERSION,
        "page": page,
        "settings": live.opening,
        "changes": [{"tick": tick, "name": name, "value": value} for tick, name, value, _ in plan.changes],
        "tick": run.tick,
        "fingerprint": fingerprint(run.model),
    }
    if plan.ends_from:
        contents["ends_from"] = plan.ends_from
    return json.dumps(contents, indent=1) + "\n"


def reopen(live: LiveRun, page: str, data: bytes, job: Job) -> None:
    """Repeat a saved run, and put it on view. If that fails, the notice says why, and the present run stays."""
    try:
        contents = _contents(data, page)
        opening, complaints = live.checked(contents["settings"])
        if complaints:
            raise ValueError(" ".join(complaints))
        changes = [
            change if change.name in live.setup.acts else live.read_change(change, opening)
            for change in contents["changes"]
        ]
        run, end = live.prepared(Plan(opening, changes, contents["ends_from"])), contents["tick"]
        while run.tick < end and not run.finished:
            if job.cancelled.is_set():
                return
            job.progress = f"Repeating the run: {run.unit} {run.tick:,} of {end:,}. Reset stops it."
            run.play(end - run.tick)
        found = fingerprint(run.model)
    except (Exception, SystemExit) as error:  # a user's model may raise anything
        live.notice = f"The run was not opened. {explain(error)}"
        return
    run.may_start_itself = False
    live.show(run, opening)
    live.notice = ""
    if (version := contents["rules"]) != RULES_VERSION:
        live.notice = (
            f"This run was saved under version {version} of the rules, so its counts may differ here."
        )
    elif run.tick < end or contents.get("fingerprint", found) != found:
        live.notice = ANOTHER_RUN


def _contents(data: bytes, page: str) -> dict[str, Any]:
    try:
        found = json.loads(data)
        if found["format"] > FORMAT:
            raise NotImplementedError("A newer operantlab saved it. Update yours to open it.")
        changes = [Change(change["tick"], change["name"], change["value"]) for change in found["changes"]]
        # Format 1 has no fingerprint, and its runs went on after their schedules had ended.
        ends_from = found["tick"] if found["format"] < 2 else found.get("ends_from", 0)
        ticks = [0, *(change.tick for change in changes)]
        sound = isinstance(found["settings"], dict) and "page" in found and type(found["rules"]) is int
        sound &= all(isinstance(change.name, str) and change.name != "" for change in changes)
        sound &= all(type(tick) is int and tick >= 0 for tick in (*ticks, found["tick"], ends_from))
    except json.JSONDecodeError as error:
        raise ValueError(f"{NOT_A_RUN} If you edited one, look at line {error.lineno}.") from None
    except (ValueError, TypeError, KeyError, RecursionError):
        raise ValueError(BADLY_EDITED) from None
    if not sound or ticks != sorted(ticks):
        raise ValueError(BADLY_EDITED)
    if found["page"] != page:
        raise ValueError(f"It belongs to the page {found['page']!r:.40}. Open it there.")
    if max(found["tick"], *ticks) > MOST_TICKS:
        raise ValueError(f"The lab repeats up to {MOST_TICKS:,} ticks.")
    if found["format"] < 2:
        found["settings"] = UNSAID_IN_FORMAT_1.get(page, {}) | found["settings"]
    return found | {"changes": changes, "ends_from": ends_from}
