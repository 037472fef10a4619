"""A notebook's figures, from the draft to the kit, the feedback pages and the review app."""

import re

import pytest
import yaml

from grader.results.folder import ResultsFolder
from grader.review.app import create_app
from grader.review.classroom import Classroom, Publisher
from grader.review.context import Sitting
from tests.fixtures.assignments import command
from tests.release.kits import unpacked_wheel
from tests.support import PROJECT, Markdown, notebook, read_submissions, run_grader, write_files

LINE, CORNER = "turtle.goto(50, 20)", "turtle.reset(); turtle.fd(30); turtle.goto(30, 77)"
MIRRORED = CORNER.replace("77", "-77")


def homework(line=LINE, corner=CORNER):
    return notebook("import turtle", Markdown("## Q1"), line, Markdown("## Q2"), corner)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Draft an assignment, make its first figure public, and grade a class."""
    place = tmp_path_factory.mktemp("figures")
    write_files(place, {"hw.ipynb": homework()})
    assert command("init", place / "course", "--from", place / "hw.ipynb").exit_code == 0
    rubric = place / "course/grading.yaml"
    settings = yaml.safe_load(rubric.read_text(encoding="utf-8"))
    del settings["questions"]["figures"]["criteria"]["q1"]["hidden"]
    rubric.write_text(yaml.safe_dump(settings), encoding="utf-8")
    assert command("fixtures", "--rubric", rubric).exit_code == 0
    work = {
        "class/ada.ipynb": homework(line="turtle.goto(5, 2)", corner=MIRRORED),
        "class/ben.ipynb": homework(corner=f"{MIRRORED}; turtle.color('red')"),
    }
    write_files(rubric.parent, work)
    assert run_grader("grade", "class", cwd=rubric.parent).returncode == 0
    return rubric.parent


def test_the_kit_checks_a_public_figure_and_lacks_a_hidden_one(course, tmp_path):
    released = run_grader("release", "--out", tmp_path / "kit", cwd=course)
    assert released.returncode == 0, released.stderr
    installed = unpacked_wheel(tmp_path / "kit", tmp_path / "site")
    stored = {path.name for path in tmp_path.rglob("fixtures/figures/*.json")}
    assert stored == {"q1.json"}
    checked = run_grader(
        "check",
        course / "class/ada.ipynb",
        cwd=tmp_path / "kit",
        env=installed,
    )
    assert "not the right size" in checked.stdout
    assert re.search(r"q2 .*decided later", checked.stdout)


def test_a_feedback_page_shows_the_expected_figure_only_if_it_is_public(course):
    criteria = read_submissions(course / "results")["ada"]["questions"]["figures"]["criteria"]
    assert [found["verdict"] for found in criteria.values()] == ["wrong_answer", "pending"]
    assert command("feedback", "--results", course / "results").exit_code == 0
    page = (course / "results/export/feedback/ada.html").read_text(encoding="utf-8")
    assert re.findall(r'<img [^>]*alt="([^"]*)"', page) == [
        "Your figure",
        "The expected figure",
        "Your figure",
    ]


def test_those_who_drew_the_same_figure_are_settled_together(course):
    classroom = Classroom(ResultsFolder.open(course / "results"))
    client = create_app(Sitting(classroom, Publisher(classroom), "grace"), "key", 80).test_client()
    home = client.get("/?token=key", follow_redirects=True).text
    (address,) = set(re.findall(r'href="(/holds/[^"]+)"', home))
    page = client.get(address).text
    assert "ada" in page and "ben" in page and "for markers only" in page


def test_a_programs_starter_may_have_the_solutions_docstring(tmp_path):
    rubric = PROJECT / "examples/turtle/grading.yaml"
    released = command("release", "--rubric", rubric, "--out", tmp_path / "kit")
    assert released.exit_code == 0, released.output


def test_a_drafted_plot_is_marked_once_and_is_decided_later_in_the_kit(tmp_path):
    solved = notebook(
        Markdown("# Homework 3"),
        "import matplotlib.pyplot as plt",
        Markdown("## Q1\nCompute `total`."),
        "total = sum(range(1000))",
        Markdown("## Q2\nPlot it."),
        "plt.plot([1, 2, total])",
    )
    write_files(tmp_path, {"hw.ipynb": solved})
    command("init", tmp_path / "a", "--from", tmp_path / "hw.ipynb")
    assert (tmp_path / "a/grading.yaml").read_text().count("drawn:") == 1
    command("release", "--rubric", tmp_path / "a/grading.yaml", "--out", tmp_path / "kit")
    done = command("check", tmp_path / "hw.ipynb", "--rubric", tmp_path / "kit/grading.yaml")
    assert "Decided later: 2 marks by hidden cases" in done.output
