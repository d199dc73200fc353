"""The Data page: drop a file, pick the columns, and see each subject's fit beside the agents'."""

import re
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
import solara

from ...analysis import fit_matching, read_table, select_counts
from ...analysis.colors import GROUPS
from ...analysis.columns import folded
from ...analysis.fits.matching import log_ratio
from ...analysis.groups import Groups
from ...analysis.pooling import refuse_blocks
from ...batch import csv_text, sweep
from ...batch.calibration import calibrate, compare_agents
from ...batch.calibration.comparison import FEWEST_CONDITIONS
from ...batch.calibration.conditions import MOST_ESTIMATED, PLACE, SUBJECT
from ...batch.calibration.logs import is_log
from ...batch.calibration.rates import HOUR, rate_columns, with_counts
from ...batch.calibration.sessions import LONGEST
from ...engine.parameters import Integer, Parameter
from ...models import Chamber
from ..components.controls import Controls, Field
from ..components.files import Contents, FileButton, SaveButtons, Upload
from ..components.layout import Button, Group, Hint, Tag, Trouble
from ..components.plot import DASHED, FAINT, INK, Axis, Chart, Plot, matching_plot
from ..jobs import Job, to_correct, use_outcome
from ..names import counted
from ..page import Page
from ..run_files import SCRIPT_HEAD
from ..settings import Options, Settings, Values
from ..setups import keywords
from ..tabs import use_kept, use_kept_state

COUNTS = ("B1", "B2", "R1", "R2")
# The other columns that calibration reads by their names.
EXTRAS = ("changeovers", "feeder_ticks", "session", "sessions", *PLACE, *SUBJECT)
SUBJECT_NAME = re.compile(
    r"(subject|subj|bird|pigeon|rat|mouse|animal|participant|client|agent)[\W_]*(id|no|nr|number|name|code)?\W*|id"
)
MOST_SUBJECTS = 60
MOST_TICKS = 1_000_000  # over the conditions of one subject: a closed tab's work ends within one of these
FASTEST = 10  # responses a second, which no subject keeps up for a session
BRIEF = 300  # seconds; a session that is said to be shorter may have been timed in minutes
IN_MINUTES = "Give the whole length of each row, in seconds and not in minutes."

HEIGHT, MOST_POINTS = 310, 2_000
CROWD = 30  # more points than this are drawn small and pale
WHO = {
    "observed": ("Subject", INK, "dot"),
    "etbd": ("ETBD", GROUPS[1], "square"),
    "q": ("Q-learning", GROUPS[0], "triangle"),
}
COLUMNS = {"a": "a", "log_b": "log b", "pvaf": "pVAF"}

# As base64 this still fits in the 16 MiB at which Uvicorn cuts a message off, whatever the browser sends.
MOST_BYTES = 10_000_000
LIMIT = f"{MOST_BYTES // 10**6} MB"
SECONDS = Integer(HOUR, 1, 10**9, "How long the session of each row lasted", slider=(600, 86_400, 600))
ROLES = {
    "subject": "Subject",
    "B1": "Responses 1",
    "B2": "Responses 2",
    "R1": "Reinforcers 1",
    "R2": "Reinforcers 2",
}
SESSIONS = {"schedule": "Schedule", "ticks": "Length in seconds"}
LABELS = ROLES | SESSIONS | {"column": "Keep rows where", "seconds": "Seconds in each row"}
PICKERS = {
    "Columns": list(ROLES),
    "Rows": ["column", "equals"],
    "Sessions for the agents": [*SESSIONS, "seconds", "seed"],
}
READING = {
    "decimal": Options({"": "As in the file", ".": "Point", ",": "Comma"}, "The decimal mark"),
    "encoding": Options(
        {"utf-8": "UTF-8", "cp1252": "Windows (cp1252)", "utf-16": "UTF-16"}, "Of a text file"
    ),
    "sheet": Parameter("", "The sheet of an Excel workbook, if several hold data"),
}


@cache
def _example() -> bytes:
    """Three simulated subjects, as the file that a lab might bring."""
    subjects = {"sim A": (0.03, 40), "sim B": (0.1, 20), "sim C": (0.3, 80)}
    design = [
        {
            "schedule": f"conc RI {left} RI {140 - left}",
            "mutation_rate": rate,
            "fdf_mean": mean,
            "ticks": HOUR,
        }
        for rate, mean in subjects.values()
        for left in (20, 45, 70, 95, 120)
    ]
    table = sweep(Chamber, design, repetitions=4, seed=1, workers=1, progress=False)
    table["subject"] = table["mutation_rate"].map({rate: name for name, (rate, _) in subjects.items()})
    return csv_text(table[["subject", "schedule", "ticks", *COUNTS]]).encode()


EXAMPLE = Upload("data-example.csv", _example)


def guessed(table: pd.DataFrame) -> dict[str, str]:
    """The column that plays each role, where its name says so."""
    spelled = {name.casefold(): name for name in (*table.columns, *rate_columns(table))}
    subject = next(
        (spelled[name] for name in sorted(spelled, key="id".__eq__) if SUBJECT_NAME.fullmatch(name)), ""
    )
    roles = {role: spelled.get(role.casefold(), "") for role in (*COUNTS, "schedule", "ticks")}
    return roles | {"subject": subject, "ticks": spelled.get("ticks_counted", roles["ticks"])}


def misfit(table: pd.DataFrame) -> str:
    """Why a table does not seem to hold the counts of two alternatives, if that can be told."""
    guesses = guessed(table)
    if is_log(table):
        return (
            "This looks like a log of events or trials, and the page needs a row of counts for each session. "
            "The command operantlab calibrate fits agents to a log."
        )
    if [role for role in COUNTS if guesses[role]] == ["B1", "R1"] or len(table.columns) < len(COUNTS):
        return (
            "This table has counts for one key at most, and the matching law needs two. "
            "The command operantlab fit gives Herrnstein’s hyperbola for one key."
        )
    return ""


@dataclass(eq=False)
class DataFile:
    """A file's table, with its name and the options with which it was read."""

    table: pd.DataFrame
    name: str
    reading: dict[str, Any]

    @classmethod
    def read(cls, upload: Upload, reading: dict[str, Any]) -> "DataFile":
        """Read what was uploaded."""
        return cls(read_table(upload.contents(), upload.name, **reading), upload.name, reading)


@dataclass(eq=False)
class Findings:
    """The fits so far. Every table has a column `subject`.

    Attributes
    ----------
    rows
        The rows that were fitted, with the counts under their standard names.
    fits, simulated
        A fit for each subject and agent ("observed" for the subject), and the agents' mean counts in each condition.
    session
        The length and the seed of the agents' sessions.
    compared
        How many subjects the agents have been through.
    gaps
        For each subject beside which an agent has no exponent, the reason.
    """

    rows: pd.DataFrame
    fits: pd.DataFrame
    notes: list[str]
    script: str
    session: dict[str, Any]
    simulated: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["subject", "agent", *COUNTS])
    )
    compared: int = 0
    gaps: dict[str, str] = field(default_factory=dict)

    @property
    def fitted(self) -> int:
        """How many rows entered a subject's fit."""
        own = self.fits[self.fits["agent"] == "observed"]
        return int(own["conditions"][own["a"].notna()].sum())

    @property
    def subjects(self) -> list[str]:
        """Their names, in order."""
        return list(self.fits["subject"].unique())


def findings(file: DataFile, values: dict[str, Any]) -> Findings:
    """The subjects' own fits."""
    table = file.table
    choice: dict[str, Any] = {
        "responses": [values["B1"], values["B2"]],
        "reinforcers": [values["R1"], values["R2"]],
        "by": values["subject"] or None,
        "where": {values["column"]: values["equals"]} if values["column"] and values["equals"] else {},
    }
    session = {"ticks": None if values["ticks"] else values["seconds"], "seed": values["seed"]}
    if values["ticks"]:
        table = table.assign(ticks=table[values["ticks"]])
    table = with_counts(table, session["ticks"])
    selection = select_counts(table, **choice)
    refuse_blocks(selection.table, Groups.of(selection.table, selection.by))
    roles = {role: values[role] for role in ("subject", "schedule", "ticks") if values[role]}
    if "ticks" in roles and "tick_seconds" in table:
        roles["tick_seconds"] = "tick_seconds"
    spelled = {folded(column): column for column in selection.table}
    roles |= {extra: spelled[folded(extra)] for extra in EXTRAS if folded(extra) in spelled}
    rows = selection.table[list(COUNTS)].assign(
        **{"subject": "all"} | {role: selection.table[c] for role, c in roles.items()}
    )
    rows["subject"] = rows["subject"].astype(str)
    if (subjects := rows["subject"].nunique()) > MOST_SUBJECTS:
        raise ValueError(
            f"{values['subject']} has {subjects:,} values, and this page takes {MOST_SUBJECTS} subjects. "
            "Choose another column, or use the command operantlab fit."
        )
    own = fit_matching(rows, "subject").assign(agent="observed")
    fits = own[["subject", "agent", "a", "log_b", "pvaf", "conditions", "dropped", "note"]]
    return Findings(rows, fits, selection.report(), _script(file, choice, roles, session), session)


def compare(found: Findings, job: Job) -> Findings:
    """The findings with the agents' fits. The job's result grows subject by subject."""
    for subject in found.subjects:
        if not job.cancelled.is_set():
            job.result = found = replace(
                _with_agents(found, subject, found.session), compared=found.compared + 1
            )
    return found


def _rows_for_agents(found: Findings, subject: str) -> pd.DataFrame:
    rows = found.rows[found.rows["subject"] == subject]
    conditions = rows["schedule"].nunique() if "schedule" in rows else MOST_ESTIMATED
    lengths = pd.to_numeric(rows.get("ticks", pd.Series(found.session["ticks"], rows.index)), errors="coerce")
    rate = ((rows["B1"] + rows["B2"]) / lengths[lengths > 0]).median()
    if rate > FASTEST:
        raise ValueError(
            f"in sessions of {lengths.median():,g} seconds, it would have responded {rate:,.0f} times a second. "
            f"{IN_MINUTES}"
        )
    if conditions * min(lengths.max(), LONGEST) > MOST_TICKS:
        raise ValueError(f"its conditions last over {MOST_TICKS:,} seconds in all. Use operantlab calibrate.")
    return rows


class Ranked(NamedTuple):
    """One subject's verdict and ranking, which is empty if the verdict says why."""

    verdict: str
    table: pd.DataFrame


def rank_agents(found: Findings, job: Job) -> dict[str, Ranked]:
    """What `calibrate` says of each subject. The job's result grows subject by subject."""
    ranked: dict[str, Ranked] = {}
    for subject in found.subjects:
        if job.cancelled.is_set():
            break
        try:
            done = calibrate(_rows_for_agents(found, subject), by="subject", workers=1, **found.session)
            own = Ranked(done.verdicts[0].removeprefix("subject "), done.ranking)
        except (ValueError, TypeError) as error:
            own = Ranked(f"No ranking for {subject}: {error}", pd.DataFrame())
        job.result = ranked = ranked | {subject: own}
    return ranked


def _with_agents(found: Findings, subject: str, session: dict[str, Any]) -> Findings:
    try:
        comparison = compare_agents(_rows_for_agents(found, subject), by="subject", **session)
    except (ValueError, TypeError) as error:
        return replace(found, gaps=found.gaps | {subject: f"No agents for {subject}: {error}"})
    fits, simulated = (
        table[table["agent"] != "observed"] for table in (comparison.fits, comparison.conditions)
    )
    return replace(
        found,
        gaps=found.gaps | _gap(subject, fits, simulated),
        fits=pd.concat([found.fits, fits], ignore_index=True),
        simulated=pd.concat([found.simulated, simulated]) if len(found.simulated) else simulated,
        notes=list(dict.fromkeys([*found.notes, *comparison.notes])),
    )


def _gap(subject: str, fits: pd.DataFrame, simulated: pd.DataFrame) -> dict[str, str]:
    """Why an agent that has run has no exponent, if one has none."""
    agents = fits["agent"][fits.reindex(columns=["a"])["a"].isna()]
    if agents.empty:
        return {}
    conditions, seconds = len(simulated) // len(fits), simulated["ticks"].median()
    if conditions < FEWEST_CONDITIONS:
        cause = f"that takes {FEWEST_CONDITIONS} conditions, and there are {conditions}."
    else:
        cause = f"too few sessions of {seconds:,.0f} seconds brought reinforcers on both keys, in different ratios."
        if seconds < BRIEF:
            cause += f" {IN_MINUTES}"
    return {
        subject: f"No exponent for {' or '.join(WHO[agent][0] for agent in agents)} beside {subject}: {cause}"
    }


def _script(file: DataFile, choice: dict[str, Any], roles: dict[str, str], session: dict[str, Any]) -> str:
    columns = {"subject": repr("all")} | {role: f"table[{column!r}]" for role, column in roles.items()}
    timed = f"table.assign(ticks={columns['ticks']})" if "ticks" in roles else "table"
    return f"""{SCRIPT_HEAD}
from operantlab.analysis import read_table, select_counts
from operantlab.batch.calibration import calibrate, compare_agents
from operantlab.batch.calibration.rates import with_counts

table = read_table({file.name!r}, {keywords(file.reading)})
table = with_counts({timed}, {session["ticks"]})  # from any rates, such as B1_per_min
table = select_counts(table, {keywords(choice)}).table
rows = table[{list(COUNTS)}].assign({", ".join(f"{role}={column}" for role, column in columns.items())})
comparison = compare_agents(rows, by="subject", {keywords(session)})
print(comparison.fits.to_string(index=False))

# For the ranking, which takes longer:
# print(calibrate(rows, by="subject", workers=1, {keywords(session)}))
"""


def law(found: Findings, subject: str) -> solara.Element:
    """One subject's sessions and its line, with the agents' conditions and lines."""
    fits = found.fits[found.fits["subject"] == subject].set_index("agent")
    tables = found.rows.assign(agent="observed")
    if len(found.simulated):
        tables = pd.concat([tables, found.simulated])
    rows = tables[tables["subject"] == subject]
    x, y = log_ratio(rows, ("R1", "R2"), "reinforcers"), log_ratio(rows, ("B1", "B2"), "responses")
    usable = np.isfinite(x) & np.isfinite(y)
    reach = 1.1 * np.abs([x[usable], y[usable]]).max(initial=0.3)
    plot = matching_plot("Matching", reach)
    ends, slopes = np.array([-reach, reach]), []
    for agent, fit in fits.iterrows():
        (name, color, shape), own = WHO[agent], np.flatnonzero(usable & (rows["agent"] == agent).to_numpy())
        own, real = own[:: len(own) // MOST_POINTS + 1], agent == "observed"
        size, alpha = (3, 0.5) if len(own) > CROWD else (4, 1)
        plot.dots(x[own], y[own], color, shape=shape, size=size, alpha=alpha, label=name)
        plot.line(ends, fit["a"] * ends + fit["log_b"], color, width=2.2 if real else 1.4)
        slopes.append(f"{name} {_figure(fit['a']) if np.isfinite(fit['a']) else 'none'}")
    return Chart(plot, f"Exponents for {subject}. {', '.join(slopes)}. Dashed: strict matching.", HEIGHT)


def sensitivities(found: Findings) -> solara.Element:
    """The exponent of every subject, beside those of the agents in its conditions."""
    subjects, a = found.subjects[::-1], found.fits["a"].to_numpy(float)
    low, high = np.nanmin([*a, 0]), np.nanmax([*a, 1]) + 0.1
    names = [name[:16] if k % (len(subjects) // 21 + 1) == 0 else "" for k, name in enumerate(subjects)]
    plot = Plot("Sensitivity", Axis("Exponent a", low, high), Axis("", -0.5, len(subjects) - 0.5, names))
    plot.line(1, (-0.5, len(subjects) - 0.5), FAINT, dash=DASHED, width=1.2)
    for agent, (name, color, shape) in reversed(WHO.items()):
        fits = found.fits[found.fits["agent"] == agent]
        if len(fits):
            plot.dots(fits["a"], fits["subject"].map(subjects.index), color, shape=shape, size=5, label=name)
    return Chart(plot, "The agents have their default parameters: nothing is tuned to a subject.", HEIGHT)


def fits_table(found: Findings) -> solara.Element:
    """A row for each subject, and what was left out or assumed."""
    fits = found.fits.set_index(["subject", "agent"]).reindex(
        pd.MultiIndex.from_product([found.subjects, WHO])
    )
    groups = [Tag("th", "", name, colspan=str(len(COLUMNS))) for name, _, _ in WHO.values()]
    headings = [Tag("th", "", text) for text in ("", "Rows", *[*COLUMNS.values()] * len(WHO))]
    lines, notes = [Tag("tr", "", Tag("td", "", colspan="2"), *groups), Tag("tr", "", *headings)], []
    for subject in found.subjects:
        own = fits.loc[subject, "observed"]
        cells = [
            f"{own['conditions']:,.0f}",
            *(_figure(fits.loc[(subject, who), name]) for who in WHO for name in COLUMNS),
        ]
        lines.append(
            Tag("tr", "", Tag("th", "", subject, scope="row"), *(Tag("td", "", cell) for cell in cells))
        )
        if own["note"]:
            notes.append(f"{subject}: {own['note']}.")
    meaning = (
        "An agent’s pVAF is its fit to the subject’s preference. Below 0, the subject’s mean fits better."
    )
    remarks = [Hint(note) for note in (meaning, *notes, *found.gaps.values(), *found.notes)]
    return Tag("div", "lab-panel lab-wide lab-table", Tag("table", "", *lines), *remarks, tabindex="0")


def ranking_table(ranked: dict[str, Ranked], subject: str) -> solara.Element:
    """Every subject's verdict in words, and then the ranking of the one that is shown."""
    parts = [Tag("p", "", own.verdict) for own in ranked.values()]
    if subject in ranked and len(ranked[subject].table):
        headings = ("Rank", "Held-out loss", "Behind the best", "Standard error", "Beyond its error")
        lines = [Tag("tr", "", Tag("th", "", subject, scope="col"), *(Tag("th", "", h) for h in headings))]
        for row in ranked[subject].table.to_dict("records"):
            who = row["predictor"]
            name = f"{who.capitalize()} (baseline)" if row["baseline"] else WHO[who][0]
            lead = [f"{row['behind']:.2g}", f"{row['se']:.2g}", "Yes" if row["clear"] else "No"]
            cells = [str(row["rank"]), f"{row['held_out_loss']:.3g}", *(lead if row["rank"] > 1 else "–––")]
            lines.append(Tag("tr", "", Tag("th", "", name, scope="row"), *(Tag("td", "", c) for c in cells)))
        method = (
            "Each is fitted to some conditions and predicts preference in the others. A lower loss is better. "
            "If you have counted changeovers, the agents predict those too, and the matching law is given the best "
            "agent’s loss on them. It is also told the reinforcers that the subject obtained, and the agents are not."
        )
        parts += [Tag("table", "", *lines), Hint(method)]
    return Tag("div", "lab-panel lab-wide lab-table", *parts, tabindex="0")


def _figure(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−") if np.isfinite(value) else "–"


def columns_of(table: pd.DataFrame | None) -> Settings:
    """The choice of a column for each role, which begins with those whose names say so."""
    if table is None:
        return Settings(lambda given: {})
    names = [*table.columns, *rate_columns(table)]
    column, guesses = Options({"": "None"} | {name: name for name in names}, "A column"), guessed(table)
    offered = {role: column.with_default(guesses.get(role, "")) for role in (*ROLES, *SESSIONS, "column")}

    def offer(given: Values) -> dict[str, Parameter]:
        found: dict[str, Parameter] = dict(offered)
        if given.get("column"):
            found["equals"] = Parameter("", "The value that a row must have")
        if not given.get("ticks", guesses["ticks"]):
            found["seconds"] = SECONDS
        return found

    return Settings(offer, LABELS)


def _plain(error: BaseException) -> str:
    """The readers name the options of the command line. Here they are controls."""
    return re.sub(r"--(sheet|encoding|decimal)", lambda found: f"“{found[1].capitalize()}”", str(error))


class DataPage(Page):
    """One file's subjects beside the agents. Each job starts again when the one before it changes.

    The address follows no settings: they name the user's columns and subjects, and mean nothing without the file.
    """

    name, title, order, group = "data", "Data", 950, "Analyze"
    blurb = "Drop in your own data, and see each subject beside the agents."
    lead = "Your subjects beside ETBD and Q-learning on the same schedules."
    notice = (
        "Each subject is fitted apart. An exponent below 1 is undermatching, and log b is bias for alternative 1.",
        "Agents meet the subject’s own schedules. Without a column of schedules, these are estimated.",
    )
    tries = (
        "Keep only the rows of one phase, and see whether the exponent changes.",
        "Press Rank the agents. To see the parameters that it fits, use the command operantlab calibrate.",
    )

    def __init__(self) -> None:
        upload, self.receive = use_kept_state("upload", cast(Upload | None, None))
        self.upload = upload
        self.reading = use_kept("reading", lambda: Settings(lambda given: READING), [upload])
        options: dict[str, Any] = {name: self.reading.value(name) or None for name in READING}
        source = (upload, options) if upload else None
        read = use_outcome("table", source, lambda asked, job: DataFile.read(*asked))
        self.table = read.result.table if read.result else None

        # The chosen columns outlast another reading of the file, if that finds the same ones.
        headings = use_kept("headings", list[str], [upload])
        if self.table is not None:
            headings[:] = self.table.columns
        self.columns = use_kept("columns", lambda: columns_of(self.table), [upload, *headings])
        values = self.columns.values
        self.unchosen = [ROLES[role] for role in COUNTS if not values.get(role)]

        request = (read.result, values) if read.result and not self.unchosen else None
        own = use_outcome("fits", request, lambda asked, job: findings(*asked))
        agents = use_outcome("agents", own.result, compare)
        self.ran, self.found, self.comparing = own.ran, agents.result or own.result, agents.busy

        to_rank, ask = use_kept_state("rank", cast(Findings | None, None))
        self.asked, self.ask = to_rank is own.result, lambda: ask(own.result)
        ranks = use_outcome("ranking", to_rank if self.asked else None, rank_agents)
        self.ranking, self.ranked = ranks.busy and self.asked, ranks.result or {}
        self.error = read.job.error or own.job.error or agents.job.error or ranks.job.error

        self.subject, self.show = use_kept_state("subject", "")
        if self.found and self.subject not in self.found.subjects:
            self.subject = self.found.subjects[0]
        self.results = solara.use_memo(self._results, [self.found, self.subject, len(self.ranked)])

    def _results(self) -> list[solara.Element]:
        found = self.found
        if not found:
            return []
        first = [ranking_table(self.ranked, self.subject).key("ranking")] if self.ranked else []
        return [*first, law(found, self.subject), sensitivities(found), fits_table(found)]

    def _status(self) -> str:
        upload, found, table = self.upload, self.found, self.table
        if not upload:
            return "No file yet. It needs a row for each session, with responses and reinforcers on two alternatives."
        if table is not None and found:
            status = f"{upload.name}: {found.fitted:,} of {len(table):,} rows fitted"
            if self.comparing:
                status += f". Running the agents: {found.compared} of {len(found.subjects)} subjects"
            elif self.ranking:
                status += f". Ranking the agents: {len(self.ranked)} of {len(found.subjects)} subjects"
            return status
        if table is not None and self.unchosen:
            prompt = "" if misfit(table) else f" Choose a column for: {', '.join(self.unchosen)}."
            return f"{upload.name}: {counted(len(table), 'row')}.{prompt}"
        return upload.name if self.error else f"Working on {upload.name}… The first time, the agents compile."

    def _file_group(self) -> solara.Element:
        note = (
            f"CSV, TSV or Excel, up to {LIMIT}. It is not saved, and is forgotten soon after this tab closes."
        )
        excess = f"is over the limit of {LIMIT}. The command operantlab fit reads larger files."
        buttons = [Button("Simulated example", lambda: self.receive(EXAMPLE))]
        if self.upload:
            buttons.append(Button("Forget file", lambda: self.receive(None)))
        chooser = FileButton("Data file", self.receive, MOST_BYTES, excess, note)
        return Group("File", chooser, Tag("div", "lab-row", *buttons))

    def bar(self) -> solara.Element:
        parts = [Tag("span", "lab-status", self._status(), role="status")]
        if self.upload and self.found:
            options = [(name, name) for name in self.found.subjects]
            parts.append(Field("Show", "choice", self.subject, self.show, options=options))
            parts.append(Button("Rank the agents", self.ask, disabled=self.asked))
        if self.error:
            parts.append(Trouble(_plain(self.error)))
        elif self.found and self.subject in self.found.gaps:
            parts.append(Trouble(self.found.gaps[self.subject]))
        elif self.table is not None and self.unchosen and (cause := misfit(self.table)):
            parts.append(Trouble(cause))
        return Tag("div", "lab-player lab-job", *parts)

    def charts(self) -> list[solara.Element]:
        return (
            self.results
            if self.upload
            else [Tag("div", "lab-panel lab-wide lab-invitation", self._file_group())]
        )

    def controls(self) -> list[solara.Element]:
        if not self.upload:
            return []
        groups = {} if self.table is None else PICKERS
        pickers = [Group(title, *Controls(self.columns, names)) for title, names in groups.items()]
        return [self._file_group(), *pickers, Group("Reading the file", *Controls(self.reading, READING))]

    def files(self) -> solara.Element:
        upload, done = self.upload, None if self.comparing else self.found
        files: dict[str, tuple[str, Contents | None]] = {
            "Fits CSV": ("-fits.csv", (lambda: done.fits) if done else None),
            "Python": ("_run.py", (lambda: done.script) if done else None),
        }
        rankings = [own.table for own in self.ranked.values() if len(own.table)]
        if rankings and not self.ranking:
            files["Ranking CSV"] = ("-ranking.csv", lambda: pd.concat(rankings))
        if upload is EXAMPLE:
            files["Example CSV"] = ("-example.csv", lambda: EXAMPLE.contents().decode())
        refused = to_correct(self.reading, self.columns)
        footer = partial(self._footer, *self.ran) if self.ran and done else None
        return SaveButtons(lambda: self.name, files, footer, refused, ready=not refused, link=False)

    def _footer(self, file: DataFile, values: dict[str, Any]) -> list[str]:
        used = {name: value for name, value in values.items() if value != ""}
        return [f"{file.name}. {self.columns.in_words(used)}."]
