"""Run every study, and rewrite the results in validation.md: `python docs/validation.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from operantlab.batch.studies import Report, replicate, titles

DOCS = Path(__file__).parent
IMAGES = DOCS / "images" / "validation"
MARK = "<!-- validation.py writes everything below this line. -->"
FIRST = ["mcdowell2008", "chapter"]
FIGURES = 3  # of each study; its report has them all
CHOSEN = {
    "mcdowell2008": ["figure1", "figure2", "figure3", "figure4", "agreement"],
    "chapter": ["etbd_session", "q_session", "fixed_point", "q_matching"],
}


def describe(name: str, report: Report, folder: Path) -> list[str]:
    lines = [
        "",
        f"### {name}",
        "",
        f"{report.title} {report.summary()} Repetitions: {report.repetitions}.",
        "",
    ]
    lines += ["| Measure | Published or predicted | Obtained ± SE | Verdict |", "|---|---|---|---|"]
    for result in report.highlights:
        verdict = f"**miss**: {result.reason}" if result.verdict == "miss" else result.verdict
        lines.append(f"| {result.measure} | {result.published} | {result.estimate()} | {verdict} |")
    captions = {figure: text for section in report.sections for figure, text in section.figures.items()}
    for figure in CHOSEN.get(name, list(captions)[:FIGURES]):
        image = Image.open(folder / f"{figure}.png").convert("RGB")
        image.thumbnail((image.width * 3 // 4, image.height))
        image.quantize(64, Image.Quantize.FASTOCTREE).save(IMAGES / f"{name}-{figure}.png", optimize=True)
        lines += ["", f"![{figure}](images/validation/{name}-{figure}.png)", "", f"*{captions[figure]}*"]
    return lines


if __name__ == "__main__":
    page = DOCS / "validation.md"
    IMAGES.mkdir(exist_ok=True)
    lines = [page.read_text(encoding="utf-8").partition(MARK)[0] + MARK]
    for name in dict.fromkeys([*FIRST, *titles()]):
        with TemporaryDirectory() as folder:
            lines += describe(name, replicate(name, folder), Path(folder))
    page.write_text("\n".join(lines) + "\n", encoding="utf-8")
