import contextlib
import pickle
import re

import pytest
import strategies
from hypothesis import given, settings
from hypothesis import strategies as st

from operantlab.schedules import (
    CRF,
    EXT,
    FI,
    FR,
    RI,
    VI,
    Chain,
    Concurrent,
    Multiple,
    Phase,
    Phases,
    Punished,
    ScheduleError,
    notation,
    parse,
)
from operantlab.schedules.program import program_of


@pytest.mark.parametrize(
    ("text", "schedule"),
    [
        ("FR 5", FR(5)),
        ("  fr5 ", FR(5)),
        ("FR-5", FR(5)),
        ("conc VI 30-s VI 60-s", Concurrent(VI(30), VI(60))),
        ("Concurrent vi 0.5-min, VI\u00a060 sec", Concurrent(VI(30), VI(60))),
        ("conc(RI 30, RI 60)", Concurrent(RI(30), RI(60))),
        ("mult VI30 EXT", Multiple(VI(30), EXT())),
        ("conc RI 30 x4 RI 60 COD 2 s", Concurrent(RI(30, magnitude=4), RI(60), cod=2)),
        ("conc RI 30 punish RI 20 RI 60", Concurrent(Punished(RI(30), RI(20)), RI(60))),
        ("conc chain VI 60 FI 10 chain VI 60 FR 2", Concurrent(Chain(VI(60), FI(10)), Chain(VI(60), FR(2)))),
        (
            "mult conc CRF EXT COD 1 conc EXT CRF every 2 min",
            Multiple("conc CRF EXT cod 1", "conc EXT CRF", seconds=120),
        ),
        ("CRF for 3 5-min sessions", Phase(CRF, sessions=3, session=300)),
        ("CRF for 5 reinforcers then EXT", Phases(Phase(CRF, reinforcers=5), EXT)),
    ],
)
def test_the_journals_spellings_are_read(text, schedule):
    assert parse(text) == schedule


@settings(max_examples=200)
@given(strategies.anything)
def test_every_schedule_reads_back_from_its_text(schedule):
    assert parse(str(schedule)) == pickle.loads(pickle.dumps(schedule)) == schedule
    assert hash(parse(str(schedule))) == hash(schedule)
    assert str(parse(str(schedule).upper())).upper() == str(schedule).upper()
    assert program_of(schedule).links.tolist() == program_of(schedule.unlabelled()).links.tolist()


@settings(max_examples=50)
@given(st.lists(st.tuples(strategies.whole, strategies.short), min_size=2, max_size=5), strategies.criteria)
def test_lists_in_braces_stand_for_a_phase_for_each_step(steps, criterion):
    text = "step: FR {} gives food with FT {} for 6 sessions or until {}"
    lists = ["{" + " ".join(map(str, values)) + "}" for values in zip(*steps, strict=True)]
    schedule = parse(text.format(*lists, criterion))
    assert schedule == Phases(*(text.format(*step, criterion) for step in steps)) == parse(str(schedule))


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("^", "expected a schedule"),
        ("conc RI 30 RI^", "a number after RI"),
        ("conc RI 30 ^RJ 60", "found 'rj'"),
        ("^cocn RI 30 RI 60", "Did you mean 'conc'"),
        ("RI 30 ^RI 60", "start with conc"),
        ("conc RI 30 ^RI 0", "above 0"),
        ("^RI -5", "not -5"),
        ("conc CRF ^EXT gives attention", "EXT gives nothing"),
        ("^CRF for at least 3 sessions", "needs a criterion"),
        ("CRF for 3 sessions of 20, 2 h^", "apart"),
        ("^trials CRF probes 0.2", "a share and a length"),
        ("^trials CRF ITI VI 5", "VT 60"),
        ("trials CRF ITI ^9 to 5", "shorter time to a longer"),
        ("^CRF for 3 sessions or until stable 5", "looks at 5 sessions"),
        ("FR {1 2 ^min} for 10", "leave out the unit"),
        ("RI ^nan", "a number"),
        ("^RI 1e999", "not inf"),
        ("^FR 2.5", "whole number"),
        ("FR 5 ^s", "leave out the unit"),
        ("RI 1,^5", "decimal point"),
        ("RI 30 p 0,^125", "decimal point"),
        ("FR ^{500 1,500} for 10", "write thousands without"),
        ("VI 30 for 10-^30 sessions", "'10 to 30'"),
        ("VI 30 for 1 h ^30 min", "'90 min'"),
        ("VI 30 for 3 sessions of 2 min 30 s^", "'150 s'"),
        ("VI 30 for 10 ^minuts", "Did you mean 'minutes'"),
        ("VI 1^O", "digit 0 for O"),
        ("^conc RI 30", "from 2"),
        ("RI 30 ^COD 2", "conc"),
        ("^FR 5 LH 2", "limited hold"),
        ("RI 30 mag 2 ^mag 3", "twice"),
        ("conc (RI 30 RI 60^", r"expected '\)'"),
        ("^conc (mult RI 30 EXT) RI 60", "mult inside conc is not supported"),
        ("^tand (conc CRF CRF) CRF", "conc inside tand is not supported"),
        ("^mult (mix CRF EXT) EXT", "mix inside mult is not supported"),
        ("^chain (chain CRF CRF) CRF", "chain inside chain is not supported"),
        ("^(conc CRF CRF) punish CRF", "conc inside punish is not supported"),
        ("^conc RR 5 RI 5 dependent", "needs FI, VI or RI"),
        ("^chain FR 5 mag 2 FI 5", "only the last"),
        ("CRF for 1 ^500 sessions", "no spaces"),
        ("^NCR 30", "EXT with FT 30"),
        ("^escape (lag 1 gives food)", "leave mag, delay and gives out"),
        ("^RI 30 then EXT", "phase 1 never ends"),
    ],
)
def test_an_error_names_the_cause_and_points_at_the_place(marked, message):
    with pytest.raises(ScheduleError, match=message) as error:
        parse(marked.replace("^", ""))
    assert str(error.value).splitlines()[-1] == "  " + " " * marked.index("^") + "^"


@pytest.mark.parametrize("text", ["(" * 5000, "trials " * 5000, "conc" + " CRF" * 300, "RI 1" + " " * 10**6])
def test_text_past_the_limits_is_refused(text):
    with pytest.raises(ScheduleError, match="at most"):
        parse(text)


SIGNS = """( ) , { } {1,2} {5-s 0 1 2.5 -1 1e400 a: 'b " : % 5-min"""
GRAMMAR = "or at interval punishers of until stable reduced from within over"
OPTIONS = [word for kind in notation._STARTS.values() for word in kind._words]
WORDS = {*SIGNS.split(), *GRAMMAR.split(), *OPTIONS, *notation._STARTS, *notation._JOINS}
words = st.sampled_from(sorted({*WORDS, *notation._SYNONYMS, *notation._SYNONYMS.values()}))


@st.composite
def slips(draw):
    """A real schedule's text with a few words dropped or put in."""
    parts = re.findall(r"[()]|[^ ()]+", str(draw(strategies.anything)))
    for _ in range(draw(st.integers(1, 3))):
        k = draw(st.integers(0, len(parts)))
        parts[k : k + draw(st.integers(0, 2))] = draw(st.lists(words, max_size=2))
    return " ".join(parts)


@settings(max_examples=400)
@given(st.text() | st.lists(words, max_size=12).map(" ".join) | slips())
def test_any_text_is_a_schedule_or_a_schedule_error(text):
    try:
        schedule = parse(text)
    except ScheduleError:
        return
    assert parse(str(schedule)) == schedule
    with contextlib.suppress(ValueError):  # what only a whole procedure can contradict, such as two positions
        assert len(program_of(schedule).links)


def test_each_step_of_a_list_can_have_its_unit():
    assert parse("FT {30-s 1-min 2 min} for 10") == parse("FT {30 60 120} for 10")


def test_schedules_are_immutable():
    with pytest.raises(AttributeError):
        RI(30).value = 5


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("FR 1,000 for 1,200 s", "FR 1000 for 1200"),
        ("FR {100,200,400} for 10", "FR {100 200 400} for 10"),
        ("VI 30 secs for 10 mins then EXT for 2 hrs", "VI 30 for 600 then EXT for 7200"),
    ],
)
def test_thousands_and_plural_units_are_read_wherever_a_number_stands(text, plain):
    assert parse(text) == parse(plain)
