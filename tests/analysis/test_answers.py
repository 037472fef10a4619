"""Finding the written answer, and what the marker is shown when it is not there."""

import pytest

from grader.analysis.answers import find_answer
from grader.extract import read_documents
from tests.support import GOOD, Markdown, notebook

ASKED = "Say how long your algorithm takes, which should be less than O(3^n), and why."
HEADING = Markdown(f"### Q3.2 (5 marks)\n{ASKED}")
PLACEHOLDER = Markdown("*Replace this with your reasoning.*")
NEXT = Markdown("## Feedback\nTell us how the exercise went.")
STUB = "def coingame_dp(n):\n    # TODO write your program here\n    pass"
STARTER = read_documents({"hw.ipynb": notebook(STUB, HEADING, PLACEHOLDER, NEXT).encode()})
ANSWER = "One pass, so O(n)."


def find(files, heading="Q3.2", starter=STARTER, others=()):
    bundle = read_documents({name: text.encode() for name, text in files.items()})
    return find_answer(heading, others, bundle, starter, None)


def in_notebook(*cells, **options):
    return find({"hw.ipynb": notebook(GOOD, *cells)}, **options)


@pytest.mark.parametrize(
    "cells",
    [
        [HEADING, Markdown(ANSWER), NEXT],
        [HEADING, PLACEHOLDER, Markdown(ANSWER), NEXT, Markdown("It was fun.")],
        [HEADING, Markdown(f"{PLACEHOLDER}\n\n{ANSWER}")],
        [HEADING, Markdown(f"{PLACEHOLDER} {ANSWER}")],
        [HEADING, Markdown(f"(write your answer here) {ANSWER}")],
        [Markdown(f"{HEADING}\n\n{ANSWER}"), PLACEHOLDER],
        [Markdown(f"{HEADING} {ANSWER}")],
        [Markdown(HEADING.replace("algorithm takes, ", "algorithm takes,\n")), Markdown(ANSWER)],
        [Markdown(HEADING.replace("algorithm", "algoritm")), Markdown(ANSWER)],
        [HEADING, PLACEHOLDER, f"# {ANSWER}"],
        [HEADING, f'"""\n{ANSWER}\n"""'],
        [HEADING, f'print("{ANSWER}")'],
        [HEADING, ANSWER],
        [HEADING, f"%%markdown\n{ANSWER}"],
        [HEADING, Markdown(ANSWER), "def timing():\n    # a scratch helper of mine\n    pass"],
        [HEADING, Markdown(f"{ANSWER}\n\n## Q4 (10 marks)\nSort in O(n log n).")],
        [HEADING, Markdown(ANSWER), Markdown("**Question 4.** Sort a list.")],
        [HEADING, Markdown(ANSWER), Markdown("### 3.3 Sorting\nSort a list.")],
        [HEADING, PLACEHOLDER, NEXT, Markdown(f"Answer to Q3.2: {ANSWER}")],
        [Markdown("**Question 3.2**"), Markdown(ANSWER)],
        [Markdown("## Q3 part 2"), Markdown(ANSWER)],
        [Markdown("<h3>q3_2</h3>"), Markdown(ANSWER)],
        [Markdown("## 3.2 Running time"), Markdown(ANSWER)],
        [Markdown(f"Q3.2: {ANSWER}")],
        [Markdown(ASKED), Markdown(ANSWER)],
        [Markdown("See Q3.2 below."), Markdown("### Q3.21\nNo."), HEADING, Markdown(ANSWER)],
    ],
)
def test_finds_only_the_students_words(cells):
    answer = in_notebook(*cells)
    assert (answer.status, answer.text) == ("found", ANSWER)


def test_keeps_a_proofs_own_headings_steps_and_symbols():
    proof = "# Claim\nO(n).\n\n## Part 1\n1. Base.\n2. Step.\n\n$$\nT(n) = 3n\n$$"
    answer = in_notebook(HEADING, Markdown(proof), Markdown("Q.E.D."), NEXT)
    assert answer.text == f"{proof}\n\nQ.E.D."
    assert str(answer.position) == "cell 3, line 1"


def test_keeps_display_maths_whole():
    assert in_notebook(HEADING, Markdown("$$\nO(n)\n$$")).text == "$$\nO(n)\n$$"


@pytest.mark.parametrize(
    "files",
    [
        {"hw.py": f"{GOOD}\n# Q3.2\n# {ANSWER}\n"},
        {"hw.py": f"{GOOD}\n### Q3.2 (5 marks) ###\n# {ANSWER}\n\nx = 1  # not a part of it\n"},
        {"hw.py": f'{GOOD}\n"""Q3.2\n\n{ANSWER}\n"""\n'},
        {"hw.py": f'def f():\n    """Q3.2: {ANSWER}"""\n'},
        {"hw.py": f"# %%\n{GOOD}\n# %% [markdown]\n# ### Q3.2\n# {ANSWER}\n"},
        {"hw.py": GOOD, "answers.md": f"# Q3.1\nSee the code.\n# Q3.2\n{ANSWER}\n"},
        {"hw.py": GOOD, "answers.tex": f"\\section*{{Q3.2}}\n{ANSWER}\n"},
    ],
)
def test_finds_it_in_scripts_and_other_files(files):
    assert find(files).text == ANSWER


def test_a_heading_may_be_words_and_ends_at_the_rubrics_next():
    text = f"## Running time\n{ANSWER}\n## Correctness\nBy induction."
    assert find({"a.md": text}, "Running time", None, ["Correctness"]).text == ANSWER


def test_with_no_starter_the_question_is_still_no_answer():
    cells = Markdown("### Q3.2\nState and prove the bound."), Markdown("YOUR ANSWER HERE")
    assert in_notebook(*cells, starter=None).text is None


def test_blank_only_when_there_is_nothing_else_to_show():
    answer = in_notebook(HEADING, PLACEHOLDER, NEXT)
    assert (answer.status, answer.text, answer.elsewhere) == ("blank", None, [])
    assert str(answer.position) == "cell 2, line 1"


@pytest.mark.parametrize(
    ("cells", "files", "shown"),
    [
        ([Markdown("![proof](attachment:proof.png)")], {}, ("image", "hw.ipynb, cell 3", "")),
        ([], {"proof.pdf": "%PDF-1.7\n"}, ("attachment", "proof.pdf", "")),
        ([], {"notes.txt": ANSWER}, ("text", "notes.txt, line 1", ANSWER)),
        ([NEXT, Markdown(ANSWER)], {}, ("text", "hw.ipynb, cell 4, line 1", ANSWER)),
        ([f"def g():\n    pass  # {ANSWER}"], {}, ("text", "hw.ipynb, cell 3, line 2", ANSWER)),
    ],
)
def test_otherwise_the_marker_is_shown_where_to_look(cells, files, shown):
    answer = find({"hw.ipynb": notebook(GOOD, HEADING, *cells), **files})
    assert (answer.text, answer.elsewhere) == (None, [shown])
    assert answer.status == ("found" if answer.code else "not_found")


def test_a_huge_answer_is_cut():
    answer = in_notebook(HEADING, Markdown("*(_" * 30_000 + "\n" + "O(" * 30_000))
    assert len(answer.text) < 21_000


def test_a_long_run_of_escaped_quotes_is_read_through():
    assert in_notebook(HEADING, "x = " + '"\\' * 100_000 + f"x\n# {ANSWER}").text == ANSWER


def test_code_cells_under_the_heading_are_kept_beside_the_text():
    answer = in_notebook(HEADING, "plot(a)", Markdown(ANSWER), "# so\nplot(b)", NEXT, "later()")
    assert (answer.text, answer.code) == (f"{ANSWER}\n\nso", "plot(a)\n\n# so\nplot(b)")


def test_code_alone_is_an_answer_and_ends_at_the_next_title():
    cells = [Markdown("## Part D"), "plot(a)", Markdown("## Part E"), "plot(b)"]
    answer = in_notebook(*cells, heading="Part D", starter=None)
    assert (answer.status, answer.code) == ("found", "plot(a)")


@pytest.mark.parametrize("cell", [STUB, GOOD, "", "..."])
def test_the_starter_s_code_and_the_graded_function_are_no_written_answer(cell):
    bundle = read_documents({"hw.ipynb": notebook(HEADING, cell).encode()})
    assert find_answer("Q3.2", (), bundle, STARTER, None, ["coingame_dp"]).code == ""
