import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_list_of_packages_is_complete():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    tops = [init.parent for init in ROOT.glob("*/__init__.py")]
    folders = {file.parent.relative_to(ROOT) for top in tops for file in top.rglob("*.py")}
    assert set(listed) == {"operantlab", *(".".join(("operantlab", *folder.parts)) for folder in folders)}


def test_a_second_start_compiles_nothing_whatever_the_schedule_and_options():
    program = """
import sys
from numba.core import event
from operantlab.models import Chamber
with event.install_recorder("numba:compile") as compiled:
    Chamber(ticks=10, n=2, **eval(sys.argv[1])).run_model()
print(len(compiled.buffer), "seaborn" in sys.modules, "solara" in sys.modules)
"""
    other = {
        "schedule": "mult (chain VI 3 DRO 2) (conc PR 2 FT 3 delay 2)",
        "bits": 9,
        "shared": True,
        "events": True,
    }
    outputs = [
        subprocess.check_output([sys.executable, "-c", program, repr(case)], text=True)
        for case in ({}, other)
    ]
    assert outputs[1].split() == ["0", "False", "False"]
