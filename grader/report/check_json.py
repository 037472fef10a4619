"""A check as a `results.json` of one submission."""

import json

from grader.model.results import RESULTS_FORMAT, Results
from grader.report.check_outcome import Outcome
from grader.store import to_json


def check_json(outcome: Outcome) -> str:
    checked = outcome.checked
    questions = tuple(checked.result.questions)
    results = Results(
        RESULTS_FORMAT, outcome.rubric.title, questions, checked.notices, (), (checked.result,)
    )
    document = json.loads(to_json(results))
    document["check"] = {"passed": outcome.passed, "not_attempted": checked.not_attempted}
    # These can occur only inside strings. Escaped, they read the same and command no CI runner.
    return json.dumps(document, indent=1).replace("#", r"\u0023").replace("::", r":\u003a") + "\n"
