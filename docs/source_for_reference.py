"""A MkDocs hook. mkdocstrings looks for a folder named `operantlab`, and a checkout can have any name."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from mkdocs.plugins import event_priority

folder = TemporaryDirectory()


@event_priority(100)  # before mkdocstrings reads sys.path
def on_config(config: object) -> None:
    package = Path(folder.name, "operantlab")
    for init in Path(__file__).parent.parent.glob("*/__init__.py"):
        skip = shutil.ignore_patterns("__pycache__")
        shutil.copytree(init.parent, package / init.parent.name, ignore=skip, dirs_exist_ok=True)
    (package / "__init__.py").touch()
    sys.path.insert(0, folder.name)
