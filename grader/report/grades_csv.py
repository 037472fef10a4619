"""`grades.csv`: one row a student, one column a criterion."""

import csv
import io
from collections.abc import Iterable, Sequence

from grader.model.results import SubmissionResult
from grader.rubric.model import Rubric
from grader.text import csv_text, marks_text

GRADES_FORMAT = 1
_TOTALS = ("score", "max_score", "pending", "late_penalty", "final_score")


def header(rubric: Rubric, questions: Sequence[str]) -> bytes:
    columns = ["id", "name", *_TOTALS]
    for name in questions:
        columns += [name, *(f"{name}.{one}" for one in rubric.questions[name].criteria)]
    # Without the byte-order mark, Excel misreads accented names.
    return "\ufeff".encode() + _line(map(csv_text, [*columns, "flags", "format"]))


def row(result: SubmissionResult) -> bytes:
    """A criterion that waits for a person is left blank, since it is not a zero."""
    cells = [csv_text(result.id), csv_text(result.name)]
    cells += [marks_text(getattr(result, total)) for total in _TOTALS]
    for question in result.questions.values():
        cells.append(marks_text(question.score))
        cells += [
            "" if one.verdict.held else marks_text(one.score) for one in question.criteria.values()
        ]
    flags = " ".join(dict.fromkeys(flag.kind for flag in result.flags))
    return _line([*cells, flags, str(GRADES_FORMAT)])


def _line(cells: Iterable[str]) -> bytes:
    text = io.StringIO()
    # Quoted throughout: a spreadsheet that splits on semicolons must not find a formula in a name.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerow(cells)
    return text.getvalue().encode()
