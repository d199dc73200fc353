"""The tutorial's model."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_children_whine_unless_asking_works():
    family = runpy.run_path(str(ROOT / "examples" / "family.py"))["Family"]
    cold, warm = (family(warmth=warmth, ticks=3000, warmup=2000, rng=1) for warmth in (0, 1))
    for model in (cold, warm):
        model.run_model()
    children = [model.totals().query("kind == 'Child'")[["B1", "B2"]].sum() for model in (cold, warm)]
    assert children[0].B2 > 2 * children[0].B1
    assert children[1].B1 > 2 * children[1].B2


def test_each_child_sits_beside_its_parent():
    group = runpy.run_path(str(ROOT / "examples" / "family.py"))["Family"]().group
    for organism, partner in zip(group, group.fixed_pairs(), strict=True):
        assert group.agents[partner].cell in organism.cell.connections.values()
