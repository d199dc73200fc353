"""The phases of a social model: laid out in advance, or begun by switching an intervention."""

import ast
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...agents.settings import Settings
from ...engine.compile.random import NEVER
from ...engine.parameters import parameters_of
from ...schedules.base import Schedule
from ...schedules.names import LONGEST_NAME, NAME
from ...schedules.notation import Reader
from ...schedules.phases import BASELINE, Phase, Phases
from ...schedules.program import Segment
from .rounds import Rounds

if TYPE_CHECKING:
    from .model import SocialModel


_FORM = (
    "Write phases as 'baseline for 2000 then ignoring + praise=RR 5 for 2000', "
    "or as a list of (name, ticks, {parameter: value})."
)


class Timeline:
    """Which phase a model is in.

    Attributes
    ----------
    ahead
        The planned phases that have not yet begun.
    names, starts
        The name of each phase so far, and the tick after which it began.
    due
        The tick after which `turn` must be called.
    """

    def __init__(self, model: "SocialModel", planned: list[Phase], rounds: Rounds) -> None:
        _refuse_flags_already_on(model, planned)
        self.model, self.ahead, self.rounds = model, planned, rounds
        self.names: list[str] = []
        self.starts: list[int] = []
        self.due = self._ends = 0
        self._session, self._session_ends = NEVER, NEVER
        self._apart: float | None = None  # the seconds before each session, in a phase that has sessions
        self._switched_on = BASELINE
        if any(phase.sessions for phase in planned):
            rounds.records.labels.optional.add("session")
        self.begin(None)

    def turn(self) -> None:
        """End a session or begin the next phase if its time has come, or a new one if an intervention was switched."""
        model, records, name = self.model, self.rounds.records, None
        session_ended = model.tick >= self._session_ends
        if session_ended:
            records.end_sessions()
            self._session_ends += self._session
        if self.ahead and model.tick >= self._ends:
            phase = self.ahead.pop(0)
            name, self._ends = phase.name, self._ends + (phase.most_ticks or 0)
            records.end_rows()  # before the values change
            Settings.of(model).replace_phase(phase.values, [model, *records.subjects.present.values()])
            model.set(**phase.values)
            self._session, self._apart = int(phase.session or NEVER), phase.apart
            self._session_ends = model.tick + self._session
        if (session_ended or name) and self._apart is not None and model.tick:
            self.rounds.contingencies.begin_session(self._apart)
            records.subjects.rest(records.subjects.numbers, self._apart)
        before = self._switched_on
        self._switched_on = (
            " + ".join(flag for flag in model.interventions if getattr(model, flag)) or BASELINE
        )
        self.due = min(self._ends if self.ahead else NEVER, self._session_ends)
        if name or self._switched_on != before:
            self.begin(name)

    def is_about_to_change(self, names: Iterable[str]) -> bool:
        """Whether a phase has ended on this tick, and the turn to the next will set any of these."""
        ended = bool(self.ahead) and 0 < self._ends <= self.model.tick
        return ended and not {*Settings.of(self.model).phase, *self.ahead[0].values}.isdisjoint(names)

    def begin(self, name: str | None) -> None:
        """Begin a phase after the model's last tick. Without a name, it is called after what is switched on."""
        model, rounds, name = self.model, self.rounds, name or self._switched_on
        if self.starts and self.starts[-1] == model.tick:  # the current phase has had no tick
            del self.names[-1], self.starts[-1]
        self.names.append(name)
        self.starts.append(model.tick)
        rounds.contingencies.note_change(True)
        segments = [Segment(1, 1, 1, name, None, stimulus) for stimulus in range(len(model.stimuli))]
        rounds.records.begin_phase(segments, rounds.subjects.arrays.now["segment"])


def _refuse_flags_already_on(model: "SocialModel", planned: list[Phase]) -> None:
    """Phases that switch a flag on read as if it were off in the others, where it keeps the model's value."""
    given = Settings.of(model).model | {name: getattr(model, name) for name in parameters_of(type(model))}
    for flag in (name for name, value in given.items() if value is True):
        without = [phase.name for phase in planned if flag not in phase.values]
        if without and any(phase.values.get(flag) is True for phase in planned):
            raise ValueError(
                f"a phase switches {flag} on, but the model has {flag}=True, so it would be on in the phase "
                f"{without[0]!r} too. Give the model {flag}=False, or write {flag}=True or {flag}=False in each phase."
            )


def read_phases(phases: Any) -> list[Phase]:
    """A social model's phases, from their text or from a list of `Phase` or of (name, ticks, values)."""
    if isinstance(phases, str):
        phases = _SettingsReader(phases).everything() if phases.strip() else ()
    if isinstance(phases, Schedule):
        phases = phases.parts if isinstance(phases, Phases) else [phases]
    try:
        listed = [p if isinstance(p, Phase) else _keywords(*p) for p in phases or ()]
    except (TypeError, ValueError):
        raise ValueError(f"cannot read phases={phases!r:.80}. {_FORM}") from None
    checked = [(p if isinstance(p, Phase) else Phase(**p)).in_ticks(1) for p in listed]
    for phase in checked:
        if phase.schedule or phase.reinforcers or phase.until or not phase.most_ticks:
            raise ValueError(
                f"cannot read the phase '{phase}', which needs settings, and ticks or sessions. {_FORM}"
            )
    return [p if p.name else replace(p, name=" + ".join(p.values) or BASELINE) for p in checked]


def _keywords(name: Any, ticks: Any, values: Any) -> dict[str, Any]:
    return {"name": str(name), "ticks": ticks, "values": dict(values)}


class _SettingsReader(Reader):
    """The same phases, with settings joined by + where a chamber has a schedule."""

    noun = "the phases"
    label = re.compile(rf"{NAME[:-1]}|(?:(?! then )[^:=])*[^:= ]) *:")  # words need no quotes here
    settings = re.compile(r"(?:\([^()]*\)|(?! +(?:for +[\d.]|then\b)).)+", re.IGNORECASE)

    def content(self, depth: int) -> dict[str, Any]:
        found = self.match(self.settings)
        if not found:
            raise self.unexpected("baseline, or settings")
        values: dict[str, Any] = {}
        for setting in found[0].split("+"):
            name, equals, value = map(str.strip, setting.partition("="))
            if re.search(r" (?:and|with|plus) |[,&]", name, re.IGNORECASE):
                raise self.error(
                    found.start(), f"join settings with +, as in 'game + ignoring'. {name!r} is not one."
                )
            if name.lower() != BASELINE:
                values[name] = _literal(value) if equals else True
        return {"name": " ".join(found[0].split())[:LONGEST_NAME], "values": values}

    def advice(self) -> str:
        return f" {_FORM}"


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text
