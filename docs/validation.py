"""Run the studies and the phenomena, and rewrite their results in the manual.

    python docs/validation.py                      # everything
    python docs/validation.py classroom phenomena  # only these

A page asks for results with a line such as `<!-- classroom: summary abab -->`, followed by `<!-- end -->`.
Each word after the colon is `title`, `summary` or the name of one of the study's figures. Tables stay in the study's
report. A run of the phenomena also rewrites the scoreboard that ships in the package.
"""

import io
import re
import sys
from functools import cache
from pathlib import Path

from PIL import Image

from operantlab.agents import KINDS
from operantlab.batch.studies import BASES, replicate
from operantlab.batch.studies.phenomena import score
from operantlab.batch.studies.phenomena.catalog import STORED

DOCS = Path(__file__).parent
BLOCK = re.compile(r"(<!-- (\w+): ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)


@cache
def report_of(name):
    print(f"Running {name}", flush=True)
    if name != "phenomena":
        return replicate(name)
    board = score(list(KINDS))
    board.table().to_csv(STORED, index=False, float_format="%.4g", lineterminator="\n")
    return board.report()


def summary(name, report):
    """The command that writes the report, how many checks are met, and every miss."""
    if name == "phenomena":
        return report.summary()
    command = f"`operantlab replicate {name}`"
    checks = [result for result in report.results if result.basis]
    if not checks:
        lines = [f"- {result.measure}: {result.estimate()}." for result in report.results]
        return "\n".join([f"{command} has no expected values. It finds these:\n", *lines])
    counts = " and ".join(report.summary().removeprefix("Met: ").rsplit(", ", 1))
    met = f"{command} meets {counts}"
    lines = [
        f"- {result.measure}: {result.estimate()} ({BASES[result.basis]}: {result.expected})."
        for result in checks
        if result.verdict != "agrees"
    ]
    return "\n".join([f"{met} It misses:\n", *lines]) if lines else met


def picture(name, report, figure):
    report.figures[figure].savefig(file := io.BytesIO(), format="png", dpi=110)
    path = f"images/{name}-{figure}.png"
    Image.open(file).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(DOCS / path, optimize=True)
    (caption,) = (section.figures[figure] for section in report.sections if figure in section.figures)
    return f"![{caption}]({path})"


def written(name, item):
    report = report_of(name)
    if item == "title":
        return f"**{report.title}**"
    return summary(name, report) if item == "summary" else picture(name, report, item)


def rewritten(block):
    opening, name, items, closing = block.groups()
    if name not in (sys.argv[1:] or [name]):
        return block[0]
    return "\n".join([opening, *(written(name, item) + "\n" for item in items.split()), closing])


if __name__ == "__main__":
    for page in sorted(DOCS.glob("*.md")):
        old = page.read_text(encoding="utf-8")
        if (text := BLOCK.sub(rewritten, old)) != old:
            page.write_text(text, encoding="utf-8")
