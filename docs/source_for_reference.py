"""What mkdocstrings needs for the reference page: a MkDocs hook and a Griffe extension."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import griffe
from mkdocs.plugins import event_priority

folder = TemporaryDirectory()


@event_priority(100)  # before mkdocstrings reads sys.path
def on_config(config: object) -> None:
    """mkdocstrings looks for a folder named `operantlab`, and a checkout can have any name."""
    package = Path(folder.name, "operantlab")
    for init in Path(__file__).parent.parent.glob("*/__init__.py"):
        skip = shutil.ignore_patterns("__pycache__")
        shutil.copytree(init.parent, package / init.parent.name, ignore=skip, dirs_exist_ok=True)
    (package / "__init__.py").touch()
    sys.path.insert(0, folder.name)


class DeclaredParameters(griffe.Extension):
    """Lists each declared parameter with its default, meaning and range, which only the running class knows."""

    def on_class_members(self, *, cls: griffe.Class, **_: object) -> None:
        if cls.path.startswith(("operantlab.agents", "operantlab.models", "operantlab.schedules")):
            for name, declared in vars(griffe.dynamic_import(cls.path)).items():
                if name in cls.members and hasattr(declared, "meaning"):
                    text = f"{declared.meaning}. It must be {declared.expected}."
                    cls[name].value, cls[name].docstring = repr(declared.default), griffe.Docstring(text)
                    cls[name].labels = set()
