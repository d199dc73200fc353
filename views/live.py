"""Settings with a live run, which takes each change as it is made."""

import traceback
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import mesa

from ..agents.settings import split_role
from ..engine.parameters import parameters_of
from ..schedules import Schedule
from .jobs import LOOK_EVERY, Job, use_progress
from .links import divided, written_changes
from .mistakes import explain
from .names import written
from .run import Change, MesaRun, OperantRun, run_of
from .settings import MOST_COMPLAINTS, Settings, Values
from .setups import OF_SCHEDULE, Setup
from .tabs import refresh, use_kept, use_page_state

LEFT_OUT = "Some changes were left out."
NEEDS_RESET = "The running model cannot take this. Press Reset to start again with it."


class Plan(NamedTuple):
    """All that repeats a run: the values with which it begins, its changes, and `OperantRun.ends_from`."""

    opening: Values
    changes: Sequence[Change] = ()
    ends_from: int = 0


class LiveRun(Settings):
    """What a page with a live model keeps. `use_run` gives each tab its own.

    Attributes
    ----------
    run
        The run on view. It is None until the first one has been built.
    job
        The last thing that the user asked for. Each waits for the one before, which may be compiling.
    trouble
        Why the model could not be built, or why it stopped.
    """

    def __init__(self, setup: Setup, query: str = "") -> None:
        self.run: MesaRun | None = None
        super().__init__(lambda given: self.setup.offer(given), setup.labels)
        self.setup, self.trouble = setup, ""
        self._earlier: Plan | None = None
        self._refused: Values = {}  # what only a new model can take, such as a third patch
        self._linked: list[Change] = []
        self.follow(query)
        self.job = Job(lambda job: self._guarded(lambda: self._start_possible(self.given, self._linked)))

    @property
    def given(self) -> Values:
        """The values with which the run began, and over them its changes so far."""
        return self._began | self.run.latest if self.run else self._began

    @given.setter
    def given(self, values: Values) -> None:
        self._began = values

    @property
    def opening(self) -> Values:
        """The chosen values with which the run began."""
        return self.chosen(self._began)

    @property
    def plan(self) -> Plan:
        """What repeats the run on view, with the changes that have been made and those still to come."""
        run = self.run
        changes = [*run.changes, *run.planned] if run else self._linked
        return Plan(self._began, changes, run.ends_from if isinstance(run, OperantRun) else 0)

    @property
    def earlier(self) -> Plan | None:
        """The run before, if this one began afresh without that one's changes and has none of its own."""
        return None if self.plan.changes else self._earlier

    @property
    def changed_settings(self) -> list[Change]:
        """The plan's changes without the user's acts. These are what a link holds."""
        return [change for change in self.plan.changes if change.label]

    @property
    def started(self) -> MesaRun:
        """The run on view, for code that acts only once there is one."""
        if self.run is None:
            raise RuntimeError("No model has been built yet.")
        return self.run

    @property
    def model(self) -> mesa.Model:
        """The model on view, or None."""
        return self.run and self.run.model

    def value(self, name: str) -> Any:
        """The value that the model has now, which its phases or its own rule may have changed, or None."""
        owner = self.run and self.run.owner(name)
        if name == "seed" or self._about_own_schedule(name):
            return super().value(name)
        if owner is None:
            return super().value(name) if self.applies(name) else None
        value = getattr(owner, split_role(name)[1])
        return str(value) if isinstance(value, Schedule) else value

    def applies(self, name: str) -> bool:
        """A parameter that neither the model nor any of its organisms has gets no control."""
        if not super().applies(name):
            return False
        if name == "seed" or name in self.setup.own or self._about_own_schedule(name):
            return True
        return not isinstance(self.run, OperantRun) or self.run.owner(name) is not None

    def restarts(self, name: str) -> bool:
        """Whether a change of this parameter starts a new run. No other change ends the one that is under way."""
        if self.parameters[name].fixed or self._about_own_schedule(name):
            return True
        if not self.run:
            return False
        owner = self.run.owner(name)
        declared = parameters_of(type(owner)).get(split_role(name)[1]) if owner else None
        return owner is None or bool(declared and declared.fixed)

    def query(self) -> str:
        """The part of the address that leads to the start of this run, and holds its changes."""
        opening = Settings(self.offer)
        opening.given = self._began
        return "&".join(filter(None, (opening.query(), written_changes(self.changed_settings))))

    def follow(self, query: str) -> None:
        """Take the opening settings and the changes from the query of an address."""
        settings, changes, complaints = divided(query)
        super().follow(settings)
        self._linked = [change._replace(label=change.name) for change in changes]
        self._left_out(complaints)

    def change(self, name: str, value: object) -> None:
        """Change a parameter from the next tick. Before the first tick, build the model as Python would."""
        if not self.run or not self.run.tick or self.restarts(name):
            new = self._waiting() | {name: value}
            if not self.run or any(change.label for change in self.run.planned):
                self._start_possible(self._began | new, self.changed_settings)
            else:
                self._start_afresh(new)
            return
        try:
            self.run.set(name, value, self.mark_for(name, value))
        except ValueError:
            self.build(self.given | {name: value})  # if a new model cannot take it either, say why
            self._refused[name] = value
            raise ValueError(NEEDS_RESET) from None

    def read_change(self, change: Change, opening: Values) -> Change:
        """A change from a link or a file, with its value checked and with its label."""
        value = self.read(change.name, change.value, opening)
        return change._replace(value=value, label=self.mark_for(change.name, value))

    def mark_for(self, name: str, value: object) -> str:
        """The words beside the line that a change leaves on the charts."""
        return str(value) if name == "schedule" else f"{self.label(name)} {written(value)}"

    def build(self, given: Values, ends_from: int = 0) -> MesaRun:
        """A new run with these values. The first of each kind compiles for some seconds."""
        model, keywords = self.setup.model_for(given), self.setup.keywords_for(self.chosen(given))
        run_of(model, keywords).warm_up()
        run = run_of(model, keywords, ends_from)
        run.at_start = {
            name: getattr(owner, split_role(name)[1])
            for name in self.offered(given)
            if (owner := run.owner(name))
        }
        return run

    def prepared(self, plan: Plan) -> MesaRun:
        """A new run at its start, which will make the plan's changes."""
        run = self.build(plan.opening, plan.ends_from)
        run.plan(plan.changes)
        self.setup.prepare(run)
        return run

    def start_with(self, given: Values) -> None:
        """Show a new run with these values. If the model refuses them, the old one stays."""
        self._start(Plan(given))

    def show(self, run: MesaRun, opening: Values) -> None:
        """Put a run on view, which began with these values."""
        if isinstance(run, OperantRun) and isinstance(self.run, OperantRun):
            run.history.shows_whole = self.run.history.shows_whole
        self.run, self._began, self._earlier = run, opening, None
        self.errors, self.trouble = {}, ""

    def reset(self) -> None:
        """Start afresh with the present settings, and with no changes."""
        self._again(lambda: self._start_afresh(self._waiting()))

    def replay(self) -> None:
        """Start this run again with its changes to come or, if it has none, the earlier run that had some."""
        self._again(lambda: self._start(self.earlier or self.plan))

    def attempt(self, control: str, action: Callable[[], object]) -> None:
        def refusing() -> None:
            try:
                action()
            except (ValueError, TypeError):
                raise
            except (Exception, SystemExit) as error:  # a user's model may refuse a value in any way
                traceback.print_exception(error)
                raise ValueError(explain(error)) from None

        self.submit(lambda: self._try(control, refusing))

    def perform(self, action: Callable[[], object]) -> None:
        """Move the run on: at once, or else after the work that is under way."""
        if self.job.busy:
            self.submit(action)
        elif self.run:
            self._guarded(action)

    def submit(self, action: Callable[[], object]) -> None:
        """Do something that may be slow, after all that was asked before."""
        self.begin(lambda job: self._guarded(action))

    def begin(self, work: Callable[[Job], object]) -> None:
        """Start a job after the present one. If it is quick, the page never shows that it waited."""
        self.job = Job(work, self.job)
        self.job.ended.wait(LOOK_EVERY)
        refresh()

    def cancel(self) -> None:
        """End any work that can be ended."""
        self.job.cancel()

    def _again(self, start: Callable[[], None]) -> None:
        if self.job.progress:  # a saved run is being repeated
            self.job.cancel()
        self.notice = ""
        self.submit(start)

    def _start(self, plan: Plan) -> None:
        self.show(self.prepared(plan), plan.opening)

    def _start_afresh(self, new: Values) -> None:
        earlier = self.plan if self.changed_settings else None
        self.start_with(self.given | new)
        self._earlier = earlier

    def _start_possible(self, opening: Values, changes: Sequence[Change]) -> None:
        """Start a run with those of the changes that its model can take. The notice tells of the others."""
        possible, complaints = [], []
        if changes:
            trial = self.build(opening)
            trial.advance(1)
        for change in changes:
            try:
                checked = self.read_change(change, opening)
                if self.offered(opening)[change.name].fixed:
                    raise ValueError(f"{self.label(change.name)} can be set only at the start.")
                trial.set(checked.name, checked.value)
                possible.append(checked)
            except (ValueError, TypeError) as error:
                complaints.append(f"After {trial.unit} {change.tick:,}: {self.reworded(explain(error))}")
        self._start(Plan(opening, possible))
        self._left_out(complaints)

    def _left_out(self, complaints: list[str]) -> None:
        if complaints and LEFT_OUT not in self.notice:
            self.notice += f" {LEFT_OUT}"
        self.notice = " ".join([self.notice, *complaints[:MOST_COMPLAINTS]]).strip()

    def _waiting(self) -> Values:
        """The values that the next model will take: those whose controls still say so."""
        return {name: value for name, value in self._refused.items() if self.errors.get(name) == NEEDS_RESET}

    def _about_own_schedule(self, name: str) -> bool:
        """Only the settings know a user's schedule by name."""
        return bool(self.setup.schedules) and (name == "schedule" or name.startswith(OF_SCHEDULE))

    def _guarded(self, action: Callable[[], object]) -> None:
        try:
            action()
        except (Exception, SystemExit) as error:  # a user's model may raise anything
            traceback.print_exception(error)
            self.trouble = self.reworded(explain(error))


def use_run(setup: Setup) -> LiveRun:
    """A Solara hook: this tab's live run of a model, which begins as the page's address says.

    Given another setup, such as that of an edited file, it starts again with the settings that still apply.
    """
    state = use_page_state()
    live = use_kept("run", lambda: LiveRun(setup, state.query))
    if live.setup is not setup:
        state.query = Settings.query(live)
        state.forget("run")
        live = LiveRun(setup, state.query)
        state.kept["run"] = (), live
    use_progress(live.job)
    return live
