"""Reading the journals' notation for schedules.

    phases    = group {"then" group}
    group     = phase | "(" phases ")" ["repeated"] number "times"
    phase     = [name ":"] content ["for" length] [["or" | "and"] "until" criterion]
    content   = schedule ["access" time] ["yoked" [word]] ["in" name ["at" number]]
    length    = limits | ["at least"] number ["to" number] [time] "sessions" ["of" limits] [time "apart"]
    limits    = time | number "reinforcers" | both, joined by "or"
    schedule  = compound | term
    compound  = ("conc" | "chain" | "tand" | "mult" | "mix") schedule {schedule} {option}
    term      = single ("punish" schedule | {"with" single})
    single    = simple {option} | ("escape" | "avoid" | "trials") schedule {option} | "(" phases ")"

A compound inside another, without parentheses, ends where the next compound begins. Each kind of schedule
declares its own words and enters itself with `written`, so this module imports none of them.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from ..engine.parameters import suggestion
from .base import Schedule, Ticks
from .criteria import PhaseCriterion, reduced, stable
from .names import NAME, unquoted

_NAME = re.compile(NAME)
_TOKEN = re.compile(
    r"(?:[\s,]|(?<=[\da-z])[-\u2010-\u2013](?=[\da-z]))*"
    r"(?:(?P<number>(?:(?<![a-z])-)?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
    r"|(?P<word>(?:adjusting[ -]+)?[a-z]+)|(?P<sign>.)|(?P<end>))",
    re.IGNORECASE | re.ASCII | re.DOTALL,
)
_PARENTHESES = re.compile(f"{NAME}|[()]")  # those in quoted names do not count
_GROUPED = re.compile(r"[1-9]\d*(?:,\d{3}|_\d+)+(?![\d.])", re.ASCII)
_RANGE = re.compile(r"([\d.]+) *[-\u2010-\u2013] *([\d.]+)")
_TWO_UNITS = re.compile(r"(\d+)[ -]*([a-z]+) *(\d+)[ -]*([a-z]+)", re.IGNORECASE)
_LETTER_AS_DIGIT = re.compile(r"\d[ol]+(?![a-z])|(?<![a-z])[ol]+\d", re.IGNORECASE)
EVERY_SESSION = "session"
MOST_READ = 2_000_000  # characters, when a text is read once for each step of a list
_SECONDS_IN = {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "days": 86_400}
_UNITS = ("ticks", *_SECONDS_IN)
_REPEATS = re.compile(r"\)\s*(?:repeated|\d+\s*time)", re.IGNORECASE)
_SYNONYMS = {
    synonym: word
    for word, synonyms in {
        "conc": "concurrent",
        "mult": "multiple",
        "mix": "mixed",
        "chain": "chained",
        "tand": "tandem",
        "ext": "extinction",
        "mag": "magnitude x",
        "lh": "hold",
        "p": "probability",
        "avoid": "avoidance",
        "yoked": "yoke",
        "signalled": "signaled",
        "ticks": "tick",
        "ms": "msec msecs",
        "s": "sec secs second seconds",
        "min": "mins minute minutes",
        "h": "hr hrs hour hours",
        "days": "day",
        "times": "time",
        "probes": "probe",
        "retracted": "withdrawn",
        "reinforcers": "reinforcer reinforcement reinforcements pellet pellets",
        "session": "sessions",
    }.items()
    for synonym in synonyms.split()
}


class ScheduleError(ValueError):
    """Text that is no schedule. The message shows the text with a mark under the place."""


class Token(NamedTuple):
    kind: str  # "number", "word", "sign" or "end"
    text: str  # in lower case, with one spelling for each word
    at: int
    end: int


class Tokens:
    """Reads a text from left to right. `next` is the token that has not been taken yet."""

    noun = "the schedule"

    def __init__(self, text: str) -> None:
        self.text = re.sub(r"\s", " ", text).rstrip()
        self.step, self.steps = 0, 0  # which number of a list in braces is read, and how many it has
        self.seek(0)

    def seek(self, at: int) -> None:
        match: Any = _TOKEN.match(self.text, at)
        word = re.sub("(?<=adjusting)[ -]+", " ", match[match.lastgroup].lower())
        self.next = Token(match.lastgroup, _SYNONYMS.get(word, word), *match.span(match.lastgroup))

    def pop(self) -> Token:
        token = self.next
        self.seek(token.end)
        return token

    def take(self, word: str) -> bool:
        return self.next.text == word and bool(self.pop())

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Take what the pattern matches here, exactly as it is written."""
        if found := pattern.match(self.text, self.next.at):
            self.seek(found.end())
        return found

    def number(self, after: str, timed: bool = False, grouped: bool = True) -> float:
        """A number, or a time in seconds or `Ticks`. With `grouped`, thousands may be set apart."""
        if self.next.text == "{":
            value = self._step_of_list(after, timed)
        elif self.next.kind != "number":
            raise self.unexpected(f"a number after {after}")
        else:
            digits = self.match(_GROUPED) if grouped else None
            value = float(re.sub("[,_]", "", digits[0]) if digits else self.pop().text)
        if self.next.text in _UNITS:
            if not timed:
                raise self.error(self.next.at, f"{after} does not take a time, so leave out the unit.")
            unit = self.pop().text
            if unit == "ticks":
                value = Ticks(value)
            elif unit != "s":
                value = round(value * _SECONDS_IN[unit], 9)
        if isinstance(value, Ticks):
            return value
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    def name(self, after: str) -> str:
        """A name, exactly as it is written."""
        found = self.match(_NAME)
        if not found:
            raise self.error(
                self.next.at, f'expected a name after {after}, such as home or "2 kHz" in quotes.'
            )
        return unquoted(found["name"])

    def _step_of_list(self, after: str, timed: bool) -> float:
        at, values = self.pop().at, []
        inside = self.text[at + 1 :].partition("}")[0]
        if re.search(r"\d,\d{3}", inside) and re.search(r"\d,? +\d", inside):
            raise self.error(at, "a comma in a list sets steps apart, so write thousands without one.")
        while self.next.kind == "number":
            value = self.number(after, timed, grouped=False)
            values.append(value if isinstance(value, Ticks) else float(value))
        if not values or not self.take("}"):
            raise self.unexpected(f"a number, in a list such as {after} {{1 2 4}}")
        if self.steps not in (0, len(values)) or len(values) * len(self.text) > MOST_READ:
            raise self.error(at, "each list of a phase needs as many steps as the others, and not too many.")
        self.steps = len(values)
        return values[self.step]

    def length(self) -> dict[str, Any]:
        """A time, or reinforcers, or whichever comes first; or a number of sessions, or one session."""
        if self.take("session"):
            return {"ticks": EVERY_SESSION}
        at, counts = self.next.at, self._counts_of_sessions()
        session = None if counts is None else self._timed_sessions()
        if counts is None or (session is None and not self.take("session")):
            self.seek(at)
            time, reinforcers = self._limits("'for' or 'every'")
            return {"seconds": time, "reinforcers": reinforcers}
        length: dict[str, Any] = counts | {"session": session}
        if session is None and self.take("of"):
            length["session"], length["reinforcers"] = self._limits("of")
        if self.next.kind == "number":
            length["apart"] = self.number("sessions", timed=True)
            if not self.take("apart"):
                raise self.unexpected("'apart', as in '3 sessions of 5 min, 2 h apart'")
        return length

    def _counts_of_sessions(self) -> dict[str, float] | None:
        """The least and the most in "10", "10 to 30", "at least 10" or "at least 10 and at most 30"."""
        counts = {}
        while self.take("at"):
            if self.next.text not in ("least", "most"):
                raise self.unexpected("'at least' or 'at most'")
            word = self.pop().text
            counts["least" if word == "least" else "sessions"] = self.number(word)
            self.take("and")
        if counts:
            return counts
        first = self.number("'for' or 'every'", timed=True)
        if self._after_unit():
            return None
        return {"least": first, "sessions": self.number("to")} if self.take("to") else {"sessions": first}

    def _limits(self, after: str) -> tuple[float | None, float | None]:
        """A time and a number of reinforcers, of which one may be missing."""
        limits: dict[str, float] = {}
        while True:
            at, count = self.next.at, self.number(after, timed=True)
            unit = "reinforcers" if not self._after_unit() and self.take("reinforcers") else "time"
            if unit in limits:
                raise self.error(at, f"the limit of {unit} is given twice.")
            limits[unit] = count
            if not self.take("or") or self.next.text == "until":
                return limits.get("time"), limits.get("reinforcers")

    def _after_unit(self) -> bool:
        return self.text[: self.next.at].rstrip(" ,-")[-1].isalpha()

    def _timed_sessions(self) -> float | None:
        """The time in "5-min sessions", if such words come next."""
        at = self.next.at
        if self.next.kind == "number":
            time = self.number("for", timed=True)
            if self._after_unit() and self.take("session"):
                return time
            self.seek(at)
        return None

    def unexpected(self, wanted: str) -> ScheduleError:
        found = "the text ends" if self.next.kind == "end" else f"found {self.next.text[:30]!r}"
        return self.error(self.next.at, f"expected {wanted}, but {found}.{self.advice()}")

    def advice(self) -> str:
        """What the writer of an unexpected token may have meant."""
        return ""

    def error(self, at: int, message: str) -> ScheduleError:
        start = max(at - 60, 0)
        return ScheduleError(
            f"Cannot read {self.noun}: {message}\n  {self.text[start : at + 40]}\n  {' ' * (at - start)}^"
        )


def read_time(text: str) -> float:
    """A time such as "10 min", in seconds or `Ticks`."""
    tokens = Tokens(text)
    tokens.noun = "the time"
    time = tokens.number("the start", timed=True)
    if tokens.next.kind != "end":
        raise tokens.unexpected("a time such as '10 min'")
    return time


LONGEST_TEXT = 100_000
DEEPEST = 20
MOST_PARTS = 1000

Built = TypeVar("Built")
Kind = TypeVar("Kind", bound=type[Schedule])
_STARTS: dict[str, type[Schedule]] = {}  # the kinds whose notation starts with their symbol
_JOINS: dict[str, type[Schedule]] = {}  # those whose word follows a schedule
YOKES = ("free", "interval", "punishers")
_OVERLAYS = ("punish", "with")
_TREATMENTS = {"ncr": "EXT with FT 30"} | dict.fromkeys(("dra", "dri", "fct"), "conc EXT FR 1")


def written(after: str | None = None) -> Callable[[Kind], Kind]:
    """Enter a kind of schedule in the notation: under its symbol, or under a word that comes `after` a schedule."""

    def enter(kind: Kind) -> Kind:
        (_JOINS if after else _STARTS)[after or kind.symbol.lower()] = kind
        return kind

    return enter


def is_written(kind: type[Schedule]) -> bool:
    """Whether the notation has this very kind of schedule."""
    return _STARTS.get(kind.symbol.lower()) is kind


@lru_cache(maxsize=1024)
def parse(text: str) -> Schedule:
    """Read a schedule such as "conc VI 30-s VI 60-s COD 2". Letter case matters only in names."""
    if not isinstance(text, str):
        raise TypeError(f"parse needs text such as 'conc RI 30 RI 60', not {text!r}.")
    return Reader(text).everything()


def as_schedule(value: object) -> Schedule:
    """A schedule, from itself or its notation."""
    if isinstance(value, Schedule):
        return value
    if isinstance(value, str):
        return parse(value)
    if isinstance(value, type) and issubclass(value, Schedule) and value._takes == "nothing":
        return value()
    raise TypeError(
        f"a schedule must be text such as 'conc RI 30 RI 60' or an object such as RI(30), not {value!r}."
    )


def read_times(text: str) -> Schedule | float:
    """One time such as "5 s", or a range such as "10 to 20 s"."""
    reader = Reader(text)
    times = reader.times("the start", 0)
    if reader.next.kind != "end":
        raise reader.unexpected("a time such as '5 s', or a range such as '10 to 20 s'")
    return times


class Reader(Tokens):
    """The grammar above, with one method for each line."""

    label = re.compile(NAME + " *:")

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST_TEXT:
            raise ScheduleError(
                f"{self.noun} can have at most {LONGEST_TEXT:,} characters, not {len(text):,}."
            )
        super().__init__(text)

    @property
    def at_compound(self) -> bool:
        return self.next.text in _STARTS and _STARTS[self.next.text]._takes == "schedules"

    @property
    def at_term(self) -> bool:
        return self.next.text == "(" or (self.next.text in _STARTS and not self.at_compound)

    def everything(self) -> Schedule:
        schedule = self.phases(0)
        if self.next.kind != "end":
            wanted = "the end"
            if self.next.text == "trials" and self.text[: self.next.at].rstrip()[-1].isdigit():
                wanted += " (a length is a time or a number of reinforcers. For 60 trials 'every 30', write 'for 1800')"
            elif self.at_term:
                wanted += " (to combine schedules, start with conc, mult or chain, and put each 'in' in parentheses)"
            elif self.next.text == "yoked":
                wanted += " (write 'yoked' before 'in' and 'for')"
            raise self.unexpected(wanted)
        return schedule

    def phases(self, depth: int) -> Schedule:
        at, parts = self.next.at, self.list_of_phases(depth, 0)
        return self.build(at, _JOINS["then"], *parts) if len(parts) > 1 else parts[0]

    def list_of_phases(self, depth: int, groups: int) -> list[Schedule]:
        """The phases one after another, inside so many repeated groups."""
        parts = self.group(depth, groups)
        while self.take("then"):
            parts += self.group(depth, groups)
        return parts

    def group(self, depth: int, groups: int) -> list[Schedule]:
        """The phases of a group that is repeated, or else those that one phase stands for."""
        at = self.next.at
        if depth or groups > DEEPEST or not self._at_repeated_group():
            return self.steps_of_phase(depth)
        self.pop()
        parts = self.list_of_phases(depth, groups + 1)
        if not self.take(")"):
            raise self.unexpected("')'")
        self.take("repeated")
        times = self.number("repeated")
        self.take("times")
        if not isinstance(times, int) or not 1 <= times * len(parts) <= MOST_PARTS:
            raise self.error(
                at, f"a group is repeated a whole number of times, to at most {MOST_PARTS:,} phases."
            )
        return parts * times

    def _at_repeated_group(self) -> bool:
        """Whether a parenthesis opens here, and a number of times follows where it closes."""
        if self.next.text != "(":
            return False
        depth = 0
        for sign in _PARENTHESES.finditer(self.text, self.next.at):
            depth += {"(": 1, ")": -1}.get(sign[0], 0)
            if not depth:
                return bool(_REPEATS.match(self.text, sign.start()))
        return False

    def steps_of_phase(self, depth: int) -> list[Schedule]:
        """A phase or, if it has numbers in braces, one for each of them."""
        if depth:
            return [self.phase(depth)]
        at, self.step, self.steps = self.next.at, 0, 0
        steps = [self.phase(depth)]
        while len(steps) < self.steps:
            self.seek(at)
            self.step = len(steps)
            steps.append(self.phase(depth))
        return steps

    def phase(self, depth: int) -> Schedule:
        at, label = self.next.at, self.match(self.label)
        keywords: dict[str, Any] = {"name": unquoted(label["name"])} if label else {}
        keywords = self.content(depth) | keywords
        if self.take("for"):
            keywords |= self.length()
        if self.take("or") or self.take("and") or self.next.text == "until":
            if not self.take("until"):
                raise self.unexpected("'until'")
            keywords["until"] = self.criterion()
        if keywords.keys() == {"schedule"}:
            return keywords["schedule"]
        return self.build(at, _JOINS["for"], **keywords)

    def criterion(self) -> PhaseCriterion:
        """What follows "until"."""
        at = self.next.at
        kind: Callable[..., PhaseCriterion]
        if self.take("stable"):
            kind, words = stable, {"of": "of", "within": "within"}
        elif self.take("reduced"):
            kind, words = reduced, {"of": "of", "over": "over", "from": "baseline"}
        else:
            raise self.error(
                at,
                "expected 'stable' or 'reduced' after until. For another criterion, give Phase a function.",
            )
        first = [self.number(kind.__name__)] if self.next.kind == "number" else []
        keywords: dict[str, float | str] = {}
        self.take("%")
        while self.next.text in words:
            word = self.pop().text
            keyword = words.pop(word)
            if word in ("within", "over"):
                keywords[keyword] = self.number(word)
                self.take("%")
            else:
                keywords[keyword] = self.name(word)
        return self.build(at, kind, *first, **keywords)

    def content(self, depth: int) -> dict[str, Any]:
        """What stands between a phase's name and its length, as keywords of `Phase`."""
        at, schedule = self.next.at, self.schedule(depth, outermost=True)
        if self.take("access"):
            schedule = self.build(at, _JOINS["access"], schedule, self.number("access", timed=True))
        if self.take("yoked"):
            by = [self.pop().text] if self.next.text in YOKES else []
            schedule = self.build(at, _JOINS["yoked"], schedule, *by)
        if self.take("in"):
            name = self.name("in")
            position = self.number("at") if self.take("at") else None
            schedule = self.build(at, _JOINS["in"], schedule, name, position)
        return {"schedule": schedule}

    def schedule(self, depth: int, outermost: bool = False) -> Schedule:
        if depth > DEEPEST:
            raise self.error(self.next.at, f"schedules can be nested at most {DEEPEST} deep.")
        if not self.at_compound:
            return self.overlaid(self.next.at, self.single(depth, outermost), depth)
        _, word, at, _ = self.pop()
        kind, listed = _STARTS[word], False
        if self.take("("):  # round the first part, or round the whole list, as in conc(RI 30, RI 60)
            first = self.phases(depth + 1)
            listed = not self.take(")")
            parts = [first if listed else self.overlaid(at, first, depth)]
        else:
            parts = [self.schedule(depth + 1)]
        while self.at_term or ((outermost or listed) and self.at_compound):
            parts.append(self.schedule(depth + 1))
        if len(parts) == 1 and self.next.kind != "end" and self.next.text != ")":
            raise self.unexpected("another schedule")
        options = self.options(kind, depth)
        if listed and not self.take(")"):
            raise self.unexpected("')'")
        return self.build(at, kind, *parts, **self.options(kind, depth, options))

    def single(self, depth: int, outermost: bool = False) -> Schedule:
        at = self.next.at
        if self.take("("):
            schedule = self.phases(depth + 1)
            if not self.take(")"):
                raise self.unexpected("')'")
            return schedule
        if not self.at_term:
            raise self.unexpected("a schedule such as 'RI 30' or 'conc RI 30 RI 60'")
        kind, values = _STARTS[self.pop().text], list[Schedule | float]()
        if kind._takes == "schedule":
            values.append(self.schedule(depth + 1, outermost))
        elif kind._takes != "nothing":
            values.append(self.number(kind.symbol, kind._takes == "time"))
        return self.build(at, kind, *values, **self.options(kind, depth))

    def overlaid(self, at: int, schedule: Schedule, depth: int) -> Schedule:
        """The schedule with whatever is laid over it."""
        word, parts = self.next.text, [schedule]
        while word in _OVERLAYS and self.take(word):
            parts.append(self.schedule(depth + 1) if self.at_compound else self.single(depth + 1))
            if self.next.text in _OVERLAYS and "punish" in (word, self.next.text):
                raise self.error(
                    self.next.at,
                    f"it is not clear what '{self.next.text}' applies to. Use parentheses, as in "
                    "'(RI 30 punish FR 5) with FT 10'.",
                )
        return self.build(at, _JOINS[word], *parts) if len(parts) > 1 else schedule

    def options(
        self, kind: type[Schedule], depth: int, earlier: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        """The words that follow a schedule, as its keywords."""
        words, options = {word.lower(): meaning for word, meaning in kind._words.items()}, earlier or {}
        while self.next.text in words and words[self.next.text].after in (None, *options):
            _, word, at, _ = self.pop()
            keyword, takes, _ = words[word]
            if keyword in options or (takes == "length" and "seconds" in options):
                raise self.error(at, f"{word} is given twice.")
            if takes == "length":
                options |= self.length()
                if "session" in options:
                    raise self.error(at, "components can alternate 'every session', but not after several.")
            elif takes == "times":
                options[keyword] = self.times(word, depth)
            elif takes == "share":
                share = self.number(word)
                options[keyword] = share / 100 if self.take("%") else share
            elif takes == "name":
                options[keyword] = self.name(word)
            else:
                options[keyword] = takes == "nothing" or self.number(word, takes == "time")
        return options

    def times(self, after: str, depth: int) -> Schedule | float:
        """One time, a range such as "10 to 20 s", or a schedule of times such as "VT 15"."""
        at = self.next.at
        if self.at_term:
            return self.single(depth + 1)
        low = self.number(after, timed=True)
        has_unit = self._after_unit()
        if not self.take("to"):
            return low
        high = self.number("to", timed=True)
        if not has_unit and self._after_unit():  # the unit is for both
            unit = re.findall("[A-Za-z]+", self.text[at : self.next.at])[-1]
            low = read_time(f"{low} {unit}")
        return self.build(at, _JOINS["to"], low, high)

    def build(self, start: int, kind: Callable[..., Built], /, *args: Any, **kwargs: Any) -> Built:
        """Make a schedule or criterion. If it refuses its values, the error points to where its text starts."""
        try:
            return kind(*args, **kwargs)
        except ValueError as error:
            raise self.error(start, str(error)) from None

    def advice(self) -> str:
        word, symbols = self.next.text, sorted(kind.symbol for kind in _STARTS.values())
        words = [(w, kind.symbol) for kind in _STARTS.values() for w in kind._words]
        if owners := [symbol for w, symbol in words if w.lower() == word]:
            others = " and others" if len(owners) > 3 else ""
            return f" It is an option of {', '.join(owners[:3])}{others}, and follows it."
        if word == "access":
            return " It follows the whole schedule, before 'yoked', 'in' and 'for'. For one part, use parentheses."
        if word in _TREATMENTS:
            return f" Write the schedules that make up {word.upper()}, as in '{_TREATMENTS[word]}'."
        if word == ":" or self.label.match(self.text, self.next.at):
            return " A name with a colon starts a phase, or a component in parentheses. Quote it if it has spaces."
        if word == "daily":
            return " Sessions are a day apart unless you say otherwise, so leave it out."
        if slip := self._slip_in_number():
            return slip
        if self.next.kind == "word" and word not in _STARTS | _JOINS:
            spelled = (*_JOINS, *dict(words), *_SYNONYMS)
            known = [*symbols, *(w for w in spelled if len(w) > 2)]  # "to" and "in" are near any short slip
            return suggestion(word, known) or f" The schedules are {', '.join(symbols)}."
        if self.next.kind == "sign" and word not in "()":
            return ' Put a name with signs or spaces in quotes, as in "S+".'
        if self.next.kind == "number":
            return " A number follows its word, as in 'COD 1.5', and has a decimal point and no spaces."
        return ""

    def _slip_in_number(self) -> str:
        """Advice on a number that is written as the notation does not have it, where the reading stopped."""
        if self._around(_LETTER_AS_DIGIT):
            return " A letter stands in a number. Write the digit 0 for O, and 1 for l."
        if found := self._around(_RANGE):
            return f" Sessions and times between trials can have a range, written '{found[1]} to {found[2]}'."
        if found := self._around(_TWO_UNITS):
            large, small = (_SECONDS_IN.get(_SYNONYMS.get(u.lower(), u.lower())) for u in found.group(2, 4))
            if large and small and large > small:
                total = float(found[1]) * large / small + float(found[3])
                return f" A time has one unit, so write '{total:.12g} {found[4]}'."
        return ""

    def _around(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """A match that begins a number or word shortly before the next token, and reaches that token."""
        at = self.next.at
        for start in range(at, max(at - 20, 0) - 1, -1):
            found = pattern.match(self.text, start, at + 20)
            if found and found.end() >= at - 1 and not re.fullmatch(r"[\d.]", self.text[start - 1 : start]):
                return found
        return None
