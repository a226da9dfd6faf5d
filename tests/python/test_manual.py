import re
from pathlib import Path

import pytest


@pytest.mark.parametrize("page", ["python.md", "tuning.md"])
def test_the_manuals_examples_run(python, page):
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    python("\n".join(examples))
