"""`operantlab serve`: the live lab in a browser."""

import os
import socket
from pathlib import Path

import click

LOOPBACK = "127.0.0.1"


@click.command()
@click.argument("model_file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--port", default=8765, show_default=True, type=click.IntRange(1, 65535), help="Where to listen."
)
@click.option("--open/--no-open", "browse", default=True, help="Whether to open the lab in your browser.")
def serve(model_file: Path | None, port: int, browse: bool) -> None:
    """Open the live lab. Only this computer can reach it, and it needs no internet connection.

    MODEL_FILE is a Python file with a model of your own, which gets a page.
    """
    with socket.socket() as probe:
        if probe.connect_ex((LOOPBACK, port)) == 0:
            raise click.ClickException(f"port {port} is in use. Choose another, as in --port {port + 1}.")
    if model_file:
        os.environ["OPERANTLAB_MODEL_FILE"] = str(model_file.resolve())

    from solara.__main__ import run

    private = ["--host", LOOPBACK, "--production", "--no-check-version"]
    look = ["--theme-loader", "plain", "--open" if browse else "--no-open"]
    run.main(["operantlab.server", "--port", str(port), *private, *look])
