"""`operantlab calibrate`: the virtual organisms that behave most like real subjects."""

import sys
from pathlib import Path
from typing import Any

import click

from . import options
from .terminal import plain_errors, read_data, show

_FOR_EVENT_LOGS = (
    "file",
    "by",
    "choice",
    "outcome",
    "sheet",
    "decimal",
    "encoding",
    "free",
    "settings",
    "agent",
    "tick_seconds",
    "schedule",
    "seed",
    "plot",
    "out",
)


@click.command(cls=options.WithSettings)
@options.data_file
@options.by
@options.responses
@options.reinforcers
@options.trial_columns
@options.where
@options.file_format
@options.free
@options.settings()
@click.option(
    "--one-key", nargs=2, metavar="B R", help="Columns of responses and reinforcers on a single schedule."
)
@options.agent(None, "etbd+q; q+melioration+expectancy for an event log")
@click.option(
    "--schedule",
    help="The column of schedules, if it is not called schedule. For an event log, its schedule.",
)
@click.option(
    "--measure", "measures", multiple=True, help="Match preference, changeovers or rate. Repeatable."
)
@click.option("--ticks", type=int, help="Seconds in a session.  [default: the ticks column, or 3600]")
@options.tick_seconds("the tick_seconds column, or 1")
@click.option("--warmup", type=int, help="Ticks before an agent's counting starts.  [default: 500]")
@click.option("--candidates", type=int, help="Sets of values to simulate.  [default: 128]")
@click.option(
    "--workers", type=int, help="Processes to use, for a table of counts only.  [default: all cores]"
)
@click.option("--seed", type=int, help="The same seed gives the same estimates.")
@options.plot("calibration.png", "the subjects beside the fitted agents")
@options.out
@click.pass_context
def calibrate(
    context: click.Context,
    /,
    file: str,
    by: tuple[str, ...],
    responses: tuple[str, str],
    reinforcers: tuple[str, str],
    one_key: tuple[str, str] | None,
    choice: str | None,
    outcome: str | None,
    where: dict[str, list[str]],
    settings: dict[str, options.Setting],
    plot: Path | None,
    out: Path | None,
    **others: Any,
) -> None:
    """Rank agents by how well they predict the subjects in FILE, and estimate their parameters.

    A table of counts or rates is matched by simulation on its schedules. An event log, as from `read --events`, is
    fitted by trial-by-trial maximum likelihood. Agents and baselines are ranked on data that they were not
    fitted to. A pipe or --out gets the estimates.

    \b
    operantlab calibrate birds.csv --by bird --plot
    operantlab calibrate birds.csv --by bird --agent q --free tau --set alpha=0.05
    operantlab calibrate events.csv --plot
    """
    from ..analysis.columns import folded
    from ..analysis.readers.selection import select_counts
    from ..analysis.readers.trials import as_log
    from ..batch import calibration
    from ..batch.calibration.logs import is_log
    from ..batch.calibration.rates import with_counts

    with plain_errors():
        table = read_data(file, others.pop("sheet"), others.pop("decimal"), others.pop("encoding"))
        table = with_counts(table, others["ticks"])
        given = {name: value for name, value in others.items() if value not in (None, ())}
        given.update(settings)
        columns = options.count_columns(table, responses, reinforcers, one_key)
        if choice or outcome or folded(columns[0][0]) not in map(folded, table):
            table = as_log(table, choice, outcome)
        if is_log(table, columns[0][0]):
            _refuse_options_for_counts(context)
            subjects, report = list(by) or None, []
        else:
            chosen = select_counts(table, *columns, by=by, where=where)
            table, subjects, report = chosen.table, chosen.by, chosen.report()
            table = table.drop(columns=list(chosen.rates))  # calibration makes whole counts of rates itself
            if len(columns[0]) == 1:
                table = table.drop(columns=[name for name in table if folded(name) in ("b2", "r2")])
        found = calibration.calibrate(table, by=subjects, progress=sys.stderr.isatty(), **given)
        piped = not out and not sys.stdout.isatty()
        click.echo("\n".join(found.verdicts), err=piped)
        if not found.ranking.empty:
            ranking = found.ranking.to_string(index=False, float_format="{:.4g}".format)
            click.echo(f"\n{ranking}\n", err=piped)
        if piped or out:
            show(found.table(), out)
        else:  # side by side, the tables are too wide for a screen
            show(found.fits)
            click.echo()
            show(found.estimates)
        for line in [*report, *found.notes, f"The seed was {found.seed}."]:
            click.echo(line, err=True)
        if plot:
            found.plot().savefig(plot, dpi=200)
            click.echo(f"Saved the figure as {plot}.", err=True)


def _refuse_options_for_counts(context: click.Context) -> None:
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name not in _FOR_EVENT_LOGS and source is click.core.ParameterSource.COMMANDLINE:
            raise ValueError(f"{option.opts[0]} is for a table of counts, and this file is an event log.")
