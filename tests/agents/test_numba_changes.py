"""Compiled code means what Python means, and outlives a changed Numba and a faulty cache."""

import json
import operator
import os
import subprocess
import sys
import traceback

import numba
import numpy as np
import pytest

from operantlab.agents import Organism, jit
from operantlab.engine.compile.jit.machine_code import SETTINGS
from operantlab.engine.compile.kernels import TESTED_NUMBA
from operantlab.models import Chamber

EDGES = [0, 1, -1, 2, -2, 3, 39, 40, 62, 63, 64, 65, 101, 2**31, 2**32, 2**62, 2**63 - 1, -(2**63)]


def in_place(a, b):
    table = np.full(1, a)
    table[0] *= b
    return table[0]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (lambda a, b: a + b, operator.add),
        (lambda a, b: a - b, operator.sub),
        (lambda a, b: a * b, operator.mul),
        (in_place, operator.mul),
        (lambda a, b: -a, lambda a, b: -a),
        (lambda a, b: abs(a), lambda a, b: abs(a)),
        (lambda a, b: a << b, lambda a, b: a << min(b, 200)),
        (lambda a, b: a >> b, operator.rshift),
        (lambda a, b: pow(a, b), lambda a, b: a ** min(b, 200 + b % 2) if b >= 0 else int("a fraction")),
        (lambda a, b: a**3, lambda a, b: a**3),
    ],
)
def test_whole_numbers_give_pythons_answer_or_an_error(written, meant):
    compiled = numba.njit(**SETTINGS | {"no_cpython_wrapper": False})(written)
    for a in EDGES:
        for b in EDGES:
            try:
                expected = int(np.int64(meant(a, b)))
            except (OverflowError, ValueError) as error:
                with pytest.raises(type(error)):
                    compiled(a, b)
            else:
                assert compiled(a, b) == expected, (a, b)


def test_a_number_too_large_for_its_table_is_not_stored():
    @numba.njit(**SETTINGS | {"no_cpython_wrapper": False})
    def count(table):
        table[0] += 1

    table = np.array([126], np.int8)
    count(table)
    with pytest.raises(OverflowError, match="table of int8"):
        count(table)
    assert table[0] == 127


def test_an_overflow_names_the_users_line():
    @jit
    class Historian(Organism):
        history = age = 0

        def emit(self, stimulus):
            self.age += 1
            if self.age > 20_000:  # long after the rehearsal
                self.history = self.history * 3 + 1
            return 0

    with pytest.raises(OverflowError, match="64 bits") as caught:
        Chamber(agent=Historian, n=1, ticks=20_100).run_model()
    assert "self.history * 3 + 1" in "".join(traceback.format_exception(caught.value))


def printed(program, *arguments, **environment):
    done = subprocess.run(
        [sys.executable, "-c", program, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {name: str(value) for name, value in environment.items()},
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return json.loads(done.stdout)


MODELS = """
import json, sys, warnings
from operantlab.agents import Organism, jit
from operantlab.models import Chamber, SocialModel
from operantlab.schedules import Schedule

class Switcher(Organism):
    side = 0
    def emit(self, stimulus):
        return self.side
    def learn(self, consequence):
        if not consequence.magnitude and self.rng.random() < 0.3:
            self.side = len(self.offered(0)) - 1 - self.side

class Thirds(Schedule):
    count = 0
    def answer(self, behavior):
        self.count += behavior == 0
        return int(behavior == 0 and self.count % 3 == 0)

class Waving(SocialModel):
    behaviors = ("wave", "nod")
    def rule_for(self, agent, group):
        return 1.0 if group.did("wave", agent) else 0.0

if "jit" in sys.argv:
    Switcher, Thirds, Waving = jit(Switcher), jit(Thirds), jit(Waving)
counts, small = [], {"n": 2, "ticks": 60, "rng": 1}
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    for model in Chamber(agent="wsls", **small), Chamber(Thirds(), Switcher, **small), Waving(agent=Switcher, **small):
        model.run_model()
        counts.append(model.totals().to_csv())
print(json.dumps([counts, [str(w.message) for w in caught if "runs in Python" in str(w.message)]]))
"""


@pytest.mark.parametrize(
    "gone",
    ["numba.np.random.generator_core.NumPyRandomGeneratorTypeModel", "numba.core.codegen.JITCodeLibrary"],
)
def test_classes_run_in_python_when_numba_lacks_a_name_that_we_use(gone, tmp_path):
    expected, warned = printed(MODELS)
    assert not warned
    counts, warned = printed(
        f"import {gone.rpartition('.')[0]}\ndel {gone}\n{MODELS}", "jit", NUMBA_CACHE_DIR=tmp_path
    )
    assert counts == expected
    names = {warning.partition(" runs in Python")[0] for warning in warned}
    assert len(names) == 4 and names > {"Switcher", "Thirds", "Waving"}  # and the built-in agent


ENTRY = """
import json
from numba.core import event
from operantlab.engine.compile import kernels
from operantlab.engine.compile.scalars import decay

with event.install_recorder("numba:compile") as compiles:
    value = kernels.entry(decay)(-1.0)
print(json.dumps({"value": value, "compiled": bool(compiles.buffer)}))
"""
CHAMBER = """
import json
from operantlab.engine.compile.kernels import SETTINGS
from operantlab.models import Chamber

model = Chamber(agent="q", n=2, ticks=200, rng=1)
model.run_model()
print(json.dumps([model.totals().to_csv(), getattr(SETTINGS.get("pipeline_class"), "has_failed", True)]))
"""
REFUSE_US = """
import sys
from llvmlite import binding

def changed(*arguments, real={0}, **keywords):
    if sys._getframe(1).f_globals["__name__"].startswith("operantlab"):
        raise TypeError("this takes other arguments now")
    return real(*arguments, **keywords)

{0} = changed
"""


@pytest.mark.parametrize(
    "change",
    [
        "import numba.core.codegen\ndel numba.core.codegen.JITCodeLibrary",
        "from numba.np import arrayobj" + REFUSE_US.format("arrayobj.load_item"),
        REFUSE_US.format("binding.ModuleRef.link_in"),
        REFUSE_US.format("binding.create_pass_builder"),
    ],
    ids=["import", "kernels", "linking", "entries"],
)
def test_kernels_give_the_same_counts_when_our_lowering_fails(change, tmp_path):
    expected, failed = printed(CHAMBER)
    assert failed != TESTED_NUMBA
    assert printed(change + CHAMBER, NUMBA_CACHE_DIR=tmp_path) == [expected, True]


LATER = """
import json
from numba.core import event
from operantlab.models import Chamber

compiled = []
for mutation in ("bit_flip", "gaussian"):
    with event.install_recorder("numba:compile") as compiles:
        model = Chamber("RI 5", mutation=mutation, n=1, ticks=200, rng=1)
        model.run_model()
    compiled.append(" ".join(each.data["dispatcher"].py_func.__name__ for _, each in compiles.buffer))
print(json.dumps([compiled, model.totals().to_csv()]))
"""


@pytest.mark.skipif(not TESTED_NUMBA, reason="a later Numba compiles every kernel into its callers")
def test_a_deferred_kernel_is_compiled_when_it_is_reached_and_is_then_kept(tmp_path):
    (usual, variant), counts = printed(LATER, NUMBA_CACHE_DIR=tmp_path)
    assert "recombine" in usual and "mutate_by_variant" not in usual
    assert "mutate_by_variant" in variant and "recombine" not in variant
    assert printed(LATER, NUMBA_CACHE_DIR=tmp_path) == [["", ""], counts]


INTERRUPTED = """
import json, signal
from numba.core import event
from operantlab.models import Chamber

class Impatient(event.Listener):
    pressed = False
    def on_start(self, happened):
        if not self.pressed and happened.data["dispatcher"].py_func.__name__.startswith("select"):
            self.pressed = True
            signal.raise_signal(signal.SIGINT)
    def on_end(self, happened): ...

signal.signal(signal.SIGINT, signal.default_int_handler)
event.register("numba:compile", Impatient())
stops, counts = [], []
for _ in range(2):
    model = Chamber("RI 5", n=2, ticks=200, rng=1)
    try:
        model.run_model()
    except KeyboardInterrupt:
        stops.append(len(counts))
        model.run_model()
    counts.append(model.totals().to_csv())
print(json.dumps([stops, counts]))
"""


@pytest.mark.skipif(not TESTED_NUMBA, reason="a later Numba compiles nothing in the middle of a tick")
def test_ctrl_c_while_a_deferred_kernel_is_compiled_stops_the_run_and_changes_no_count(tmp_path):
    stops, (interrupted, whole) = printed(INTERRUPTED, NUMBA_CACHE_DIR=tmp_path)
    assert stops == [0] and interrupted == whole


def cut_short(content):
    return content[: len(content) // 2]


def with_a_changed_byte(content):
    changed = bytearray(content)
    changed[len(content) // 4] ^= 0xFF
    return changed


TWIN = """
import json
from numba.core import event
from operantlab.engine.compile.jit import ClassSource, Twin
from operantlab.models import Chamber

organism = Chamber(agent="wsls", n=1).organisms[0]
with event.install_recorder("numba:compile") as compiles:
    twin = Twin(organism, ClassSource(type(organism)))
print(json.dumps({"value": sorted(twin.state), "compiled": bool(compiles.buffer)}))
"""


@pytest.mark.parametrize("program", [ENTRY, TWIN], ids=["entry", "class"])
def test_a_damaged_cache_costs_one_compile(program, tmp_path):
    first = printed(program, NUMBA_CACHE_DIR=tmp_path)
    assert first["compiled"]
    for pattern, damage in ("*.nbi", cut_short), ("*.nbc", cut_short), ("*.nbc", with_a_changed_byte):
        for file in tmp_path.rglob(pattern):
            file.write_bytes(damage(file.read_bytes()))
        assert printed(program, NUMBA_CACHE_DIR=tmp_path) == first
    assert printed(program, NUMBA_CACHE_DIR=tmp_path) == first | {"compiled": False}


@pytest.mark.parametrize("program", [ENTRY, TWIN], ids=["entry", "class"])
def test_a_cache_that_cannot_be_written_costs_one_compile(program, tmp_path):
    first = printed(program, NUMBA_CACHE_DIR=tmp_path)
    for file in list(tmp_path.rglob("*.nb?")):
        file.unlink()
        file.mkdir()
    assert printed(program, NUMBA_CACHE_DIR=tmp_path) == first
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_DIR": tmp_path / "file" / "cache",
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    assert printed(program, **nowhere) == first
