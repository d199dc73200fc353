"""What a study found, and the files that it becomes."""

import base64
import inspect
import math
import os
import platform
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ... import engine
from ..spreadsheets import csv_text
from ._results import (
    AGREES,
    MARGIN,
    MISS,
    UNDECIDED,
    Result,
    judge_side,
    judge_value,
    mean_and_error,
    statistic_and_error,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PACKAGES = ("operantlab", "mesa", "numba", "numpy", "pandas", "scipy", "matplotlib", "seaborn")
ROWS_SHOWN = 60
DPI = 150
COMPARISON = "comparison"


@dataclass
class Section:
    """A part of the page. Figures and tables are held as captions by name."""

    title: str = ""
    text: str = ""
    folded: bool = False
    results: list[Result] = field(default_factory=list)
    figures: dict[str, str] = field(default_factory=dict)
    tables: dict[str, str] = field(default_factory=dict)


class Report:
    """The results, tables and figures of a study.

    Wherever a method takes `obtained`, give one value for each repetition: the report shows their mean and
    its standard error. A single number counts as exact, unless its `error` is given too.

    Parameters
    ----------
    about
        A title line and then paragraphs, such as the study's docstring.
    seed, repetitions
        What the study was run with.

    Attributes
    ----------
    tables, figures
        The DataFrames and matplotlib figures, by name.
    """

    def __init__(self, about: str | None, seed: int, repetitions: int | str) -> None:
        self.title, _, text = inspect.cleandoc(about or "A study").partition("\n")
        self.seed, self.repetitions = seed, repetitions
        self.sections = [Section(text=text)]
        self.tables: dict[str, pd.DataFrame] = {}
        self.figures: dict[str, Figure] = {}

    @property
    def results(self) -> list[Result]:
        """Every line of the comparison, in order."""
        return [result for section in self.sections for result in section.results]

    @property
    def highlights(self) -> list[Result]:
        """The results outside folded sections, and the misses inside them."""
        return [r for s in self.sections for r in s.results if not s.folded or r.verdict == MISS]

    def section(self, title: str, text: str = "", *, folded: bool = False) -> None:
        """Start a new part of the page. If it is `folded`, its results open on a click."""
        self.sections.append(Section(title, inspect.cleandoc(text), folded))

    def compare(
        self,
        measure: str,
        published: float,
        obtained: ArrayLike,
        *,
        error: float | None = None,
        statistic: Callable[[np.ndarray], float] | None = None,
        published_error: float = 0,
        published_n: int | None = None,
        within: float = 0,
    ) -> None:
        """Set a value beside the published or predicted one.

        They agree if they are no further apart than `within` (the source's rounding, or a stated tolerance)
        plus three standard errors of their difference. A `statistic` takes the place of the mean. If the source
        gives its number of repetitions but no error, `published_n` assumes that they varied as these do.
        """
        mean, error = (
            statistic_and_error(obtained, statistic) if statistic else mean_and_error(obtained, error)
        )
        text = f"{published:.4g}" + (f" ± {published_error:.2g}" if published_error > 0 else "")
        if published_n:
            published_error = error * math.sqrt(np.size(obtained) / published_n)
        verdict = judge_value(mean - published, math.hypot(error, published_error), within)
        self.sections[-1].results.append(Result(measure, text, mean, error, *verdict))

    def expect(
        self,
        measure: str,
        obtained: ArrayLike,
        *,
        above: float | None = None,
        below: float | None = None,
        error: float | None = None,
    ) -> None:
        """Check that a value is `above` or `below` a bound, by three standard errors."""
        mean, error = mean_and_error(obtained, error)
        if above is not None and below is None:
            text, lead = f"above {above:.4g}", mean - above
        elif below is not None and above is None:
            text, lead = f"below {below:.4g}", below - mean
        else:
            raise TypeError(f"expect needs either above= or below=; got above={above} and below={below}.")
        self.sections[-1].results.append(Result(measure, text, mean, error, *judge_side(lead, error)))

    def observe(self, measure: str, obtained: ArrayLike, *, error: float | None = None) -> None:
        """Record a value for which there is nothing to compare."""
        self.sections[-1].results.append(Result(measure, "", *mean_and_error(obtained, error)))

    def table(self, name: str, table: pd.DataFrame, caption: str) -> None:
        """Add a table, to be written as NAME.csv. A named index becomes columns."""
        _check_name(name, [*self.tables, COMPARISON])
        self.tables[name] = table.reset_index(drop=not any(table.index.names))
        self.sections[-1].tables[name] = caption

    def figure(
        self,
        name: str,
        caption: str,
        columns: int = 1,
        rows: int = 1,
        *,
        panel: tuple[float, float] = (4.2, 3.5),
        **options: Any,
    ) -> Any:
        """Add a figure, to be written as NAME.png and NAME.svg, and return its Axes or an array of them.

        `panel` is the size of each in inches. The options are those of matplotlib's `subplots`.
        """
        from matplotlib.figure import Figure

        _check_name(name, list(self.figures))
        figure = self.figures[name] = Figure((panel[0] * columns, panel[1] * rows), layout="constrained")
        self.sections[-1].figures[name] = caption
        axes = figure.subplots(rows, columns, **options)
        for ax in figure.axes:
            ax.spines[["top", "right"]].set_visible(False)
        return axes

    def comparison(self) -> pd.DataFrame:
        """The results as a table, with the attributes of `Result` as columns."""
        return pd.DataFrame(map(asdict, self.results), columns=[column.name for column in fields(Result)])

    def summary(self) -> str:
        """The count of each verdict, as a sentence."""
        counts = Counter(result.verdict for result in self.results if result.verdict)
        if not counts:
            return "No result has a published or predicted value."
        rest = [f"{counts[v]} {word}" for v, word in ((MISS, "missed"), (UNDECIDED, UNDECIDED)) if counts[v]]
        return ", ".join([f"{counts[AGREES]} of {counts.total()} comparisons agree", *rest]) + "."

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Write the tables, the figures and ``report.html`` into a folder, and return the page's path."""
        folder = Path(folder).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in (self.tables | {COMPARISON: self.comparison()}).items():
            (folder / f"{name}.csv").write_text(csv_text(table), encoding="utf-8", newline="")
        pictures = {name: _save(figure, folder, name) for name, figure in self.figures.items()}
        template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
        page = jinja2.Template(template, autoescape=True, trim_blocks=True).render(
            report=self, pictures=pictures, versions=_versions(), margin=MARGIN, rows_shown=ROWS_SHOWN
        )
        (path := folder / "report.html").write_text(page, encoding="utf-8")
        return path


def _check_name(name: str, taken: list[str]) -> None:
    if not re.fullmatch(r"[\w-]{1,100}", name):
        raise ValueError(f"{name!r} cannot name a file. Use letters, digits, - and _, with no suffix.")
    if name.lower() in map(str.lower, taken):
        raise ValueError(f"The report already has {name!r}. Choose another name.")


def _save(figure: "Figure", folder: Path, name: str) -> str:
    """Write both formats, and return the PNG as base64."""
    import matplotlib

    figure.savefig(png := folder / f"{name}.png", dpi=DPI)
    figure.set_layout_engine(None)  # laying out costs as much as drawing, and once is enough
    with matplotlib.rc_context({"svg.hashsalt": name}):  # with no date either, one seed gives one file
        figure.savefig(folder / f"{name}.svg", metadata={"Date": None})
    return base64.b64encode(png.read_bytes()).decode()


def _versions() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return f"Python {platform.python_version()}, {packages}; version {engine.RULES_VERSION} of the rules"
