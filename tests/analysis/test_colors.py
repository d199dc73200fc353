import pandas as pd

from operantlab.analysis import plot_cumulative_record
from operantlab.analysis.colors import ALTERNATIVES, colors_for

BLUE, ORANGE, GREEN, _, _, RED, *_ = ALTERNATIVES


def test_a_classrooms_behaviors_keep_their_colors_in_any_order():
    assert colors_for(["on task", "disruptive"]) == [BLUE, ORANGE]
    assert colors_for(["help", "disruptive", "on task"]) == [GREEN, ORANGE, BLUE]
    assert colors_for(["on task", "blue"]) == [ORANGE, BLUE]


def test_a_figure_of_a_log_colors_its_keys_by_their_names():
    log = pd.DataFrame(
        {"tick": [1, 2], "behavior": [0, 1], "behavior_name": ["red", "blue"], "reinforcers": 0}
    )
    lines = plot_cumulative_record(log).lines
    colors = {line.get_label(): line.get_color() for line in lines}
    assert (colors["red"], colors["blue"]) == (RED, BLUE)
