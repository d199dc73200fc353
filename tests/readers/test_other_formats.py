"""A table copied from Markdown is read, and JSON is named."""

import pandas as pd
import pytest

from operantlab.analysis import read_table
from operantlab.analysis.readers.trials import as_log


@pytest.mark.parametrize(
    "text",
    [
        "```csv\ntrial,choice,outcome\n1,L,1\n2,R,0\n```\n",
        "~~~\ntrial,choice,outcome\n1,L,1\n2,R,0\n~~~",
        "| trial | choice | outcome |\n|---:|:---|---|\n| 1 | L | 1 |\n| 2 | R | 0 |\n",
    ],
)
def test_the_lines_that_markdown_adds_are_not_trials(text):
    assert as_log(read_table(text.encode()))["behavior"].to_dict() == {3: 0, 4: 1}


@pytest.mark.parametrize(
    "form",
    [{}, {"orient": "values"}, {"orient": "records", "indent": 2}, {"orient": "records", "lines": True}],
)
def test_json_is_refused_by_name(form):
    text = pd.DataFrame({"B1": [1, 2], "B2": [3, 4]}).to_json(**form)
    with pytest.raises(ValueError, match="birds: this is JSON, not a table"):
        read_table(text.encode(), "birds")


def test_a_title_in_brackets_is_not_taken_for_json():
    assert read_table(b"[Spring study]\nB1,B2\n1,2\n")["B2"].tolist() == [2]
