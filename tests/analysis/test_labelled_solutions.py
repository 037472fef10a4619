"""A sample of the labelled solutions, in the real sandbox; measure.py runs them all."""

import pytest

from benchmarks.accuracy.measure import growth_class, solutions_in
from grader.analysis import analyse
from grader.extract import extract, read_documents
from grader.fixtures import load_fixtures

SOLUTIONS = [
    one for i, one in enumerate(solutions_in("tuning")) if i % 2 or one["method"] == "lookup_table"
] + [one for one in solutions_in("fresh") if one["name"] in ("sieve-forwards", "take-or-skip")]
# These go to a person or are left unmeasured; none may be given a wrong label.
UNSURE_METHOD = {"table-for-show"}
UNSURE_GROWTH = {"binomial-sum"}
NEED_THE_WHOLE_FILE = {"helper-found-by-name"}


@pytest.mark.parametrize("solution", SOLUTIONS, ids=lambda one: one["name"])
def test_method_and_growth(solution, problems, box):
    question = problems.questions[solution["problem"]]
    bundle = read_documents({"answer.py": solution["source"].encode()})
    found = extract(bundle, "f")
    is_table = solution["method"] == "lookup_table"
    # Running the groups too would spend most of the time on time-outs.
    passed = {name: not is_table or name == "published0" for name in question.groups}
    program = list(found.readings())[solution["name"] in NEED_THE_WHOLE_FILE].program
    fixtures = load_fixtures(problems, solution["problem"])
    analysis = analyse(question, fixtures, bundle, None, found.document, program, box.run, passed)

    measured = growth_class(analysis.findings["method"].evidence["measured"])
    name = solution["name"]
    assert analysis.method == ("unclear" if name in UNSURE_METHOD else solution["method"])
    assert measured == (None if name in UNSURE_GROWTH else solution["growth"])
    assert [flag.kind for flag in analysis.flags] == ["lookup_table"] * is_table
