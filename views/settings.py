"""A page's settings: the lab's own kinds of parameter, what has been set, and what was refused."""

import re
import secrets
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar
from unicodedata import normalize
from urllib.parse import parse_qsl, urlencode

from ..agents import KINDS
from ..agents.starting_values import Numbers
from ..engine.parameters import Choice, Flag, Integer, Number, Parameter, suggestion
from ..schedules import parse
from .mistakes import explain
from .names import label_of, players, written
from .side_by_side import schedules_in
from .tabs import refresh, use_kept, use_page_state

LONGEST_TEXT = 500
NONE = written(None)
FLAG_WORDS = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}
SEED = Integer(1, 0, 2**48, "The same seed and the same changes give the same run", fixed=True)
ORGANISMS = Integer(1, 1, 10**6, "Organisms of each kind", slider=(1, 20, 1), fixed=True)
INTERVAL = Number(30, 1, 10**6, "Mean seconds until a reinforcer is set up", slider=(5, 180, 5))

Values = dict[str, Any]
Offer = Callable[[Values], Mapping[str, Parameter]]
S = TypeVar("S", bound="Settings")
MOST_SIDE_BY_SIDE = 4
MOST_COMPLAINTS = 3  # about one address


class Options(Choice):
    """A choice whose values have labels of their own. The first is the default."""

    def __init__(self, labels: Mapping[str, str], meaning: str, *, fixed: bool = False) -> None:
        super().__init__(labels, meaning, fixed=fixed)
        self.labels = dict(labels)


class Kinds(Options):
    """Who behaves. With `pairs`, any two kinds can be put side by side, as in "etbd+q"."""

    def __init__(self, default: str, names: Iterable[str], pairs: bool) -> None:
        pairs = pairs and not re.search(r"(^|\+)\s*\d", default)  # "70 q + 30 etbd" is one choice
        own = [*map(str.strip, default.split("+"))] if pairs and default.count("+") == 1 else [default]
        super().__init__({name: players(name) for name in (*own, *names)}, "Who behaves", fixed=True)
        self.default, self.pairs = default, pairs

    def parts(self, value: str) -> list[str]:
        """The one or two choices that make up a value. An address reads a plus sign as a space."""
        words = value.replace("+", " ").split()
        for choice in self.choices:
            if choice.replace("+", " ").split() == words:
                return [choice]
        value = "+".join(words)
        return [*dict.fromkeys(value.split("+", 1))] if self.pairs else [value]

    def check(self, value: Any, name: str | None = None) -> str:
        return "+".join([Choice.check(self, kind, name) for kind in self.parts(value)])


class Notation(Parameter):
    """Any schedule of the chamber as text, or one of the `names` of the user's own."""

    def __init__(self, default: str, meaning: str, names: Collection[str] = ()) -> None:
        super().__init__(default, meaning)
        self.names = names

    def check(self, value: Any, name: str | None = None) -> str:
        return value.strip() if value.strip() in self.names else str(parse(normalize("NFC", value)))


class Notations(Notation):
    """One schedule, or a few with bars between them, which run side by side."""

    def check(self, value: Any, name: str | None = None) -> str:
        parts = schedules_in(value)
        if len(parts) == 1:
            return super().check(value)
        if len(parts) > MOST_SIDE_BY_SIDE or not all(parts):
            raise ValueError(
                f"Write up to {MOST_SIDE_BY_SIDE} schedules with a bar between them, such as 'FR 20 | FI 30'."
            )
        return " | ".join(map(SCHEDULE.check, parts))


class TwoIntervals(Notation):
    """The schedule of a page that explains two plain random intervals."""

    expected = "two random intervals, such as 'conc RI 30 RI 60'"

    def check(self, value: Any, name: str | None = None) -> str:
        if not intervals_in(text := super().check(value)):
            raise ValueError(self.complaint(value, name))
        return text


SCHEDULE = Notation("conc RI 30 RI 60", "A schedule in the journals’ notation. Enter applies it")
SCHEDULES = Notations(SCHEDULE.default, f"{SCHEDULE.meaning}. A bar, |, puts schedules side by side")
TWO_INTERVALS = TwoIntervals(SCHEDULE.default, "A random interval on each of two keys")


def intervals_in(schedule: str) -> tuple[str, ...]:
    """The two means, if the schedule is two plain random intervals."""
    found = re.fullmatch(r"conc RI ([\d.]+) RI ([\d.]+)", schedule)
    return found.groups() if found else ()


def agent_options(default: str = "etbd", *more: str, pairs: bool = True) -> Kinds:
    """The choice among these kinds and every built-in one."""
    return Kinds(default, (*more, *KINDS), pairs)


def as_text(value: object) -> str:
    """A value as `read` takes it back, with nothing lost."""
    if isinstance(value, bool | None):
        return written(value)
    if isinstance(value, list | tuple) and all(isinstance(pair, list | tuple) for pair in value):
        return " ".join("-".join(map(str, pair)) for pair in value)  # target classes
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def may_be_none(parameter: Parameter) -> bool:
    """Whether None is one of a parameter's values."""
    return (isinstance(parameter, Number | Numbers) or parameter.default is None) and parameter.accepts(None)


def read(parameter: Parameter, entered: object, label: str, in_use: int | None = None) -> Any:
    """The checked value of what was entered.

    Counts cost time and memory, so they end where their slider does. That reaches the default and the value in use.
    """
    text = as_text(entered)
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"The lab takes up to {LONGEST_TEXT} characters here. Python takes more.")
    if text.strip().lower() in ("", NONE) and may_be_none(parameter):
        return None
    value: Any = FLAG_WORDS.get(text.lower(), text) if isinstance(parameter, Flag) else text
    if isinstance(parameter, Number):
        if re.search(r"[1-9]\d*,\d{3}(?!\d)", text):  # thousands to some, and decimals to others
            raise ValueError(parameter.complaint(text, label, " Write it without a comma."))
        try:  # the keypad of many phones has a decimal comma and no point
            value = int(text) if text.strip().removeprefix("-").isdecimal() else float(text.replace(",", "."))
        except ValueError:
            raise ValueError(parameter.complaint(text, label)) from None
    value = parameter.check(value, label)
    if isinstance(parameter, Integer):
        most = max(parameter.slider[1], parameter.default or 0, in_use or 0)
        if value > most:
            raise ValueError(f"The lab goes up to {most:,} here, not {value:,}. Python goes further.")
    return value


class Entry(NamedTuple):
    """What was put into a control: the parameter that it sets, the text, and a function that reads the value."""

    name: str
    text: str
    value: Callable[[], Any]


class Settings:
    """The values of a page's parameters.

    Parameters
    ----------
    offer
        Gives the parameters by name, for the values given so far. Those that decide which others there are,
        such as the agent, come before them. The seed is added.
    labels
        What the page calls some of them.

    Attributes
    ----------
    given
        The values that the user has chosen. Any other parameter has its default.
    errors
        The message beside each control whose value was refused.
    notice
        What was wrong with an address or a file.
    """

    def __init__(self, offer: Offer, labels: Mapping[str, str] | None = None) -> None:
        self.offer, self.labels = offer, labels or {}
        self.given: Values = {}
        self.errors: dict[str, str] = {}
        self.notice = ""
        self._entries: dict[str, Entry] = {}  # the last in each control

    def offered(self, given: Values) -> dict[str, Parameter]:
        """The parameters that there are with these values."""
        return {**self.offer(given), "seed": SEED}

    @property
    def parameters(self) -> dict[str, Parameter]:
        """The parameters that there are now."""
        return self.offered(self.given)

    @property
    def values(self) -> Values:
        """The value of every parameter."""
        return {name: self.given.get(name, parameter.default) for name, parameter in self.parameters.items()}

    def value(self, name: str) -> Any:
        """What a control should show."""
        return self.given.get(name, self.parameters[name].default)

    def applies(self, name: str) -> bool:
        """Whether a parameter should have a control."""
        return name in self.parameters

    def restarts(self, name: str) -> bool:
        """Whether a change of this parameter ends a run that is under way."""
        return False

    def label(self, name: str) -> str:
        """What the page calls a parameter."""
        return self.labels.get(name) or label_of(name)

    def chosen(self, given: Values) -> Values:
        """Those of the given values that apply, and the seed. A parameter of another agent waits for its return."""
        offered = self.offered(given)
        return {name: given[name] for name in offered if name in given} | {
            "seed": given.get("seed", SEED.default)
        }

    def in_words(self, values: Values) -> str:
        """Values as a figure's caption lists them."""
        worded = {name: players(v) if name == "agent" else written(v) for name, v in values.items()}
        return "; ".join(f"{self.label(name)}: {text}" for name, text in worded.items())

    def query(self) -> str:
        """The part of the address that leads to these settings."""
        return urlencode({name: as_text(value) for name, value in self.chosen(self.given).items()})

    def checked(self, entered: Mapping[str, Any]) -> tuple[Values, list[str]]:
        """The values that are fit to use, and a complaint about each of the others."""
        waiting, given, complaints = dict(entered), Values(), []
        while name := next((name for name in self.offered(given) if name in waiting), None):
            try:
                given[name] = self.read(name, waiting.pop(name), given)
            except (ValueError, TypeError) as error:
                complaints.append(str(error))
        known = self.offered(given)
        complaints += [
            f"This page has no setting {name!r:.40}.{suggestion(name, known)}"
            for name in list(waiting)[:MOST_COMPLAINTS]
        ]
        return given, complaints[:MOST_COMPLAINTS]

    def follow(self, query: str) -> None:
        """Take the settings from the query of an address."""
        pairs = parse_qsl(query, keep_blank_values=True)
        self.given, complaints = self.checked(
            {"seed" if name == "rng" else name: text for name, text in pairs}
        )
        if complaints:
            self.notice = f"Part of the address was left out. {' '.join(complaints)}"

    def enter(self, name: str, entered: object) -> None:
        """Take what was put into a parameter's control."""
        self.take(name, Entry(name, as_text(entered), lambda: self.read(name, entered)))

    def take(self, control: str, entry: Entry) -> None:
        """Take an entry, and then any refused one that it has made right, such as a time for a shorter tick."""

        def action() -> None:
            self._entries[control] = entry
            refused = {other: self._entries[other] for other in self.errors if other in self._entries}
            self.change(entry.name, entry.value())
            for other, earlier in refused.items():
                with suppress(Exception, SystemExit):  # a user's model may refuse a value in any way
                    replaced = earlier.name == entry.name
                    if not replaced and (value := earlier.value()) != self.value(earlier.name):
                        if self.restarts(earlier.name) and not self.restarts(entry.name):
                            continue  # it would end the run, which this entry was not meant to do
                        self.change(earlier.name, value)
                    self._clear(other)

        self.attempt(control, action)

    def refusal(self, control: str) -> dict[str, Any]:
        """The `error` beside a control and the text that was `refused` there, as far as it has them."""
        error, entry = self.errors.get(control, ""), self._entries.get(control)
        return {"error": error, "refused": entry.text} if error and entry else {"error": error}

    def read(self, name: str, entered: object, given: Values | None = None) -> Any:
        """The checked value of a parameter, among the present values or these."""
        if not (parameter := self.offered(self.given if given is None else given).get(name)):
            raise ValueError(f"This page has no setting {name!r:.40}.")
        in_use = self.value(name) if given is None and isinstance(parameter, Integer) else None
        return read(parameter, entered, self.label(name), in_use)

    def change(self, name: str, value: Any) -> None:
        """Take a checked value."""
        self.start_with(self.given | {name: value})

    def start_with(self, given: Values) -> None:
        """Take these values in place of all earlier ones."""
        self.given = given
        self.errors = {name: text for name, text in self.errors.items() if name in self.parameters}

    def attempt(self, control: str, action: Callable[[], object]) -> None:
        """Do what a control asks, or put the reason why not beside it."""
        self._try(control, action)
        refresh()

    def restore(self) -> None:
        """Go back to the page's own settings."""
        self.errors = {}
        self.attempt("seed", lambda: self.start_with({}))

    def reseed(self) -> None:
        """Start again with a seed drawn at random."""
        self.enter("seed", secrets.randbelow(10**6))

    def reworded(self, message: str) -> str:
        """A model's message with the page's labels for Python's names, and with short numbers."""
        for advice in re.finditer(
            r"\b(?:Give|Pass|Set|Use)[a-z ]* (\w+)=", message
        ):  # of a keyword in Python
            if advice[1] in self.parameters:
                message = message.replace(advice[0], f"Set “{self.label(advice[1])}” to ")
        names = [name for name in self.parameters if "_" in name or name in self.labels]
        for name in names:
            # A plain word, such as "schedule", is a parameter's name only where the sentence is about it.
            ending = "\\b(?![='\"(])" if "_" in name else "(?= (?:must|is|can|has|needs)\\b)"
            message = re.sub(rf"(?<![\w.'\"]){name}{ending}", f"“{self.label(name)}”", message)
        return re.sub(r"\d\.\d{12,}", lambda long: f"{float(long[0]):.4g}", message)

    def _clear(self, control: str) -> None:
        self.errors = {name: text for name, text in self.errors.items() if name != control}

    def _try(self, control: str, action: Callable[[], object]) -> None:
        self._clear(control)
        self._entries.pop(control, None)
        self.notice = ""
        try:
            action()
        except (ValueError, TypeError) as error:
            self.errors = self.errors | {control: self.reworded(explain(error))}


def use_settings(new: Callable[[], S]) -> S:
    """A Solara hook: the page's settings in this tab, which `new` makes and its address fills in."""
    state = use_page_state()

    def make() -> S:
        settings = new()
        settings.follow(state.query)
        return settings

    return use_kept("settings", make)
