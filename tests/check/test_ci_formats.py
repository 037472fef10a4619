import json
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from grader.common.program import Position
from grader.report.github import line_in_file
from tests.support import GOOD, Markdown, notebook

NASTY = (
    "\n::error::forged\r::add-mask::x\n  ::stop-commands::t ##[error]old ##vso[task.complete]"
    "\x1b[2J\x00\ud800\uffff\u2028::warning::y ]]></failure>\n```\n<img src=x> 100%0A"
)
RAISES = f"def can_win(n):\n    print({NASTY!a})\n    raise ValueError({NASTY!a})\n"
PRINTS = f"def can_win(n):\n    print({NASTY!a})\n"
RETURNS = f"def can_win(n):\n    return {NASTY!a}\n"
DIVIDES = "def can_win(n):\n    x = 1\n    return x / 0\n"


def commands(log):
    """What a runner would act on, however it splits lines."""
    lines = log.splitlines()
    return [line for line in lines if line.lstrip().startswith("::") or re.search(r"##\w*\[", line)]


@pytest.mark.parametrize("form", ["text", "json", "junit", "github"])
@pytest.mark.parametrize("source", [RAISES, PRINTS, RETURNS], ids=["raises", "prints", "returns"])
def test_students_text_issues_no_command(check, form, source):
    done = check(source, "--format", form, name="a\n::error::name ##[error].py")
    assert done.exit_code == 1
    assert source is not RAISES or "forged" in done.stdout
    assert not re.search("[\x00\x1b\r]", done.stdout)
    found = commands(done.stdout)
    assert len(found) == (form == "github")
    assert all(line.startswith("::error file=a") and "##[" not in line for line in found)


def test_json_keeps_the_text_exactly(check):
    done = check("def can_win(n):\n    raise KeyError('##[a] ::b')\n", "--format", "json")
    question = json.loads(done.stdout)["submissions"][0]["questions"]["takeaway"]
    assert "##[a] ::b" in question["criteria"]["examples"]["message"]


def test_junit_is_valid_and_has_a_test_for_each_criterion(check):
    root = ElementTree.fromstring(check(GOOD + RAISES, "--format", "junit").stdout.encode())
    states = {
        (case.get("classname"), case.get("name")): [child.tag for child in case]
        for case in root.iter("testcase")
    }
    assert states["coingame", "small"] == []
    assert states["coingame", "unseen"] == states["coingame", "proof"] == ["skipped"]
    assert states["takeaway", "examples"] == ["failure"]
    totals = [root.get(key) for key in ("tests", "failures", "errors", "skipped")]
    assert (len(states), totals) == (10, ["10", "1", "0", "4"])
    assert "ValueError" in root.find(".//failure").text


def test_an_annotation_names_the_line_by_its_path_in_the_repository(check, kit, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(kit.parent))
    (found,) = commands(check(DIVIDES, "--format", "github", name="a,b/x.py").stdout)
    assert found.startswith("::error file=kit/a%2Cb/x.py,line=3,title=takeaway%3A examples")
    assert "%0A" in found


def test_an_annotation_in_a_notebook_names_the_line_of_its_json(check):
    document = json.loads(notebook(Markdown("    return x / 0\n"), "x = 0", DIVIDES))
    for cell in document["cells"]:
        cell["source"] = cell["source"].splitlines(keepends=True)
    text = json.dumps(document, indent=1)
    (found,) = commands(check(text, "--format", "github", name="a.ipynb").stdout)
    line = int(re.search(r"line=(\d+)", found)[1])
    assert [one.strip() for one in text.split("\n")[line - 2 : line]] == [
        r'"    x = 1\n",',
        r'"    return x / 0\n"',
    ]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{"cells": [{"outputs": [{"source": 1}],\n"source":\n"a\\nb"}]}', 3),
        ('\ufeff{"cells": [{"source": [\r\n"a\\nb\\n",\r\n"c"]}]}', 2),
        ('{"worksheets": []}', None),
        ('{"cells": [{"source": ["a', None),
    ],
)
def test_notebooks_saved_in_other_ways(tmp_path, text, line):
    (tmp_path / "n").write_bytes(text.encode())
    assert line_in_file(tmp_path / "n", Position("n", 1, 2)) == line


def test_the_step_summary_is_added_to_and_keeps_text_as_text(check, kit, monkeypatch):
    summary = kit / "summary.md"
    summary.write_text("earlier\n\n", encoding="utf-8")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    check(RAISES, "--format", "github", name="<img src=y>[a](b).py")
    page = MarkdownIt("commonmark").enable("table").render(summary.read_text(encoding="utf-8"))
    assert page.startswith("<p>earlier</p>")
    assert "<td>examples</td>" in page and "forged" in page
    assert "<img" not in page and "<a " not in page
