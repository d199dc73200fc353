"""`operantlab fit`: the matching law, or Herrnstein's hyperbola, for a table of counts."""

from pathlib import Path
from typing import cast

import click

from . import options
from .terminal import plain_errors, read_data, show


@click.command()
@options.data_file
@options.by
@options.responses
@options.reinforcers
@click.option(
    "--one-key", nargs=2, metavar="B R", help="Fit the hyperbola to these responses and reinforcers."
)
@options.where
@options.plot("matching.png", "the figure as .png, .pdf or .svg")
@options.file_format
@options.out
def fit(
    file: str,
    by: tuple[str, ...],
    responses: tuple[str, str],
    reinforcers: tuple[str, str],
    one_key: tuple[str, str] | None,
    where: dict[str, list[str]],
    plot: Path | None,
    sheet: str | None,
    decimal: str | None,
    encoding: str,
    out: Path | None,
) -> None:
    """Fit the generalized matching law to a CSV, TSV or Excel FILE, or to a pipe with -.

    The table has one row per condition or session. If it has one key only, B1 and R1, Herrnstein's hyperbola
    is fitted instead. Rows that are left out are listed on standard error.
    """
    from .. import analysis
    from ..analysis.columns import rate_unit

    with plain_errors():
        table = read_data(file, sheet, decimal, encoding)
        columns = options.count_columns(table, responses, reinforcers, one_key)
        chosen, single = analysis.select_counts(table, *columns, by=by, where=where), len(columns[0]) == 1
        keys = range(1, len(columns[0]) + 1)
        b, r = ([chosen.rates.get(f"{letter}{k}", f"{letter}{k}") for k in keys] for letter in "BR")
        if single:
            show(analysis.fit_hyperbola(chosen.table, chosen.by, b[0], r[0]), out)
            unknown = "as in the table, which has no ticks column"
            k, r_e = (rate_unit(chosen.table, name, "auto") or unknown for name in (*b, *r))
            units = f"Rates are {k}" if k == r_e else f"k is {k}, and r_e is {r_e}"
            click.echo(f"With one key, this is Herrnstein's hyperbola. {units}.", err=True)
        else:
            show(analysis.fit_matching(chosen.table, chosen.by, b, r), out)
        for line in chosen.report():
            click.echo(line, err=True)
        if plot:
            from matplotlib.figure import Figure

            if single:
                ax = analysis.plot_hyperbola(chosen.table, chosen.by, b[0], r[0])
            else:
                ax = analysis.plot_matching(chosen.table, chosen.by, b, r)
            cast(Figure, ax.figure).savefig(plot, dpi=200, bbox_inches="tight")
            click.echo(f"Saved the figure as {plot}.", err=True)
