"""The `operantlab` command."""

import importlib
import pkgutil

import click

from . import commands


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="operantlab")
def main() -> None:
    """Virtual organisms on schedules of reinforcement. Start with `operantlab serve`."""


for found in pkgutil.iter_modules(commands.__path__):
    module = importlib.import_module(f"{commands.__name__}.{found.name}")
    if hasattr(module, found.name):
        main.add_command(getattr(module, found.name))
