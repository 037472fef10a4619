"""The kit tells students the right file for each answer, whichever questions name a starter."""

import pytest

from tests.release.kits import release
from tests.support import Markdown, notebook, run_grader, write_files

RUBRIC = """
questions:
  double:
    function: double
    reference: ref.py
    {starter}
    criteria: {{a: {{marks: 1, cases: {{values: [1, 2]}}}}}}
  why:
    criteria: {{b: {{marks: 2, written: Q2}}}}
"""


@pytest.mark.parametrize(
    ("starter", "file"), [("starter: hw.ipynb", "hw.ipynb"), ("", "answers.md")]
)
def test_a_written_answer_goes_in_a_file_that_has_its_heading(tmp_path, starter, file):
    files = {
        "grading.yaml": RUBRIC.format(starter=starter),
        "ref.py": "def double(n):\n    return 2 * n\n",
        "hw.ipynb": notebook("def double(n):\n    ...", Markdown("## Q2")),
    }
    write_files(tmp_path, files)
    assert run_grader("fixtures", cwd=tmp_path).returncode == 0
    kit = release(tmp_path / "kit", cwd=tmp_path)
    assert f"| the written parts | `{file}` |" in (kit / "README.md").read_text("utf-8")
    assert "## Q2" in (kit / file).read_text("utf-8")
