"""The searches judge code as grading does, and get their programs by asking grading."""

import ast
from pathlib import Path

import pytest

import grader.insight
from grader.common.record import Verdict
from grader.fixtures.answers import Reference
from grader.insight.fixes.bench import Bench
from grader.insight.survey import Survey, grader_of, open_answer
from grader.results.folder import ResultsFolder
from grader.results.insights import Insights


@pytest.fixture(scope="module")
def survey(searched):
    folder = ResultsFolder(searched / "results")
    with grader_of(folder, ["largest"], False) as opened:
        yield Survey(Insights(folder, "fixes"), opened, 1, False, lambda done, total: None)


def code_of(survey, student):
    answer = next(answer for answer in survey.answers() if answer.student == student)
    return answer, open_answer(survey.store.folder, survey.grader, answer)


def test_a_graded_program_is_recovered_without_running_anything(survey, monkeypatch):
    answer, code = code_of(survey, "ada")
    monkeypatch.setattr(survey.grader.sandbox, "replies_to", lambda *_: pytest.fail("A job ran."))
    assert tuple(piece.source for piece in code.program.all_pieces) == answer.record.sources
    assert code_of(survey, "cy")[1].program is None


def test_the_bench_gives_each_case_the_verdict_that_grading_gives(survey):
    task, run = survey.grader.assignment.tasks["largest"], survey.grader.run
    bench = Bench(task, Reference(task.kind, "largest", run), [], run)
    examples, verdicts = bench.examples[::6], set()
    for student in ("hal", "di", "gus"):
        program = code_of(survey, student)[1].program
        (attempts,) = bench.try_out(run, program, [], examples)
        as_graded = [example.group.run(program, run).verdict for example in examples]
        assert [attempt.verdict for attempt in attempts] == as_graded
        verdicts.update(as_graded)
    assert verdicts == {Verdict.PASSED, Verdict.WRONG_ANSWER, Verdict.EXCEPTION}


def test_no_search_asks_which_kind_a_question_is():
    def asks(node):
        if isinstance(node, ast.ImportFrom):
            return node.module.startswith("grader.kinds.")
        return isinstance(node, ast.Attribute) and (
            node.attr == "script"
            or ast.unparse(node).endswith(("question.program", "question.module"))
        )

    for path in Path(grader.insight.__file__).parent.rglob("*.py"):
        assert not any(map(asks, ast.walk(ast.parse(path.read_bytes())))), path
