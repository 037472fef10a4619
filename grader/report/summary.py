"""This module gathers what is worth saying about a class, one result at a time."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from grader.common.record import CASES_KEPT, Mistake, Verdict
from grader.common.results import SubmissionResult
from grader.common.text import clip, count, listing
from grader.report.moves import EarlierMarks
from grader.report.unfair import suspect_cases
from grader.results.folder import ResultsFolder

_MOST_ROWS = 100
_MOST_NAMES = 5
_MOST_MISTAKES = 5
_LONGEST_FAILURE = 400
_INSTALLED_AS = {
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


@dataclass(frozen=True)
class CommonMistake:
    question: str
    name: str
    example: str
    students: list[str]


class MistakeTally:
    """A tally groups students by the wrong answers that they gave."""

    def __init__(self) -> None:
        self._groups: dict[tuple[str, str], tuple[Mistake, list[str]]] = {}

    def add(self, result: SubmissionResult) -> None:
        for name, question in result.questions.items():
            if mistake := question.mistake:
                _, students = self._groups.setdefault((name, mistake.signature), (mistake, []))
                students.append(result.id)

    def commonest(self) -> list[CommonMistake]:
        """Return the largest groups of two or more, each in words that fit no other."""
        groups = [(key[0], *group) for key, group in self._groups.items() if len(group[1]) > 1]
        groups = sorted(groups, key=lambda group: -len(group[2]))[:_MOST_MISTAKES]
        common: list[CommonMistake] = []
        for question, mistake, students in groups:
            rivals = [other for its, other, _ in groups if its == question and other is not mistake]
            example = _describe_difference(mistake, rivals)
            # A hidden group's answers are not spelt out, so they may be all that differs.
            repeated = any(
                (other.question, other.example) == (question, example) for other in common
            )
            name = mistake.name or ("other wrong answers" if repeated else "the same wrong answers")
            common.append(CommonMistake(question, name.replace("_", " "), example, students))
        return common


def _describe_difference(mistake: Mistake, rivals: list[Mistake]) -> str:
    """Describe the fewest and smallest cases in which `mistake` differs from its `rivals`."""
    facts = mistake.cases
    if not facts:
        return mistake.example
    # Of a list that was not cut short, what is absent is right.
    others = [] if len(facts) >= CASES_KEPT else [rival.cases for rival in rivals]
    right = {case: (step, "is right") for cases in others for case, (step, _) in cases.items()}

    def alike_in(case: str) -> list[Mistake]:
        return [rival for rival in rivals if rival.cases.get(case) == facts.get(case)]

    told = [min(facts, key=lambda case: len(alike_in(case)))]
    while rivals := alike_in(told[-1]):
        case = min([*facts, *right], key=lambda case: len(alike_in(case)))
        if alike_in(case) == rivals:
            break
        told.append(case)
    return "; ".join(" ".join((right | facts)[case]) for case in told)


class Summary:
    def __init__(self, earlier: EarlierMarks) -> None:
        self._earlier = earlier
        self.students = 0
        self.rows: list[SubmissionResult] = []
        self.moves: list[str] = []
        self.waiting: Counter[str] = Counter()
        self.errors: list[str] = []
        self.absent: list[str] = []
        self._failing: dict[str, None] = {}
        self.flagged: dict[str, list[str]] = defaultdict(list)
        self._lacking: dict[str, list[str]] = defaultdict(list)
        self._mistakes = MistakeTally()

    def add(self, result: SubmissionResult) -> None:
        self.students += 1
        if not result.student.handed_in:
            self.absent.append(result.id)
        if len(self.rows) < _MOST_ROWS:
            self.rows.append(result)
        if move := self._earlier.move_of(result):
            self.moves.append(move)
        for kind in {flag.kind for flag in result.flags}:
            self.flagged[kind].append(result.id)
        self._mistakes.add(result)
        for name, question in result.questions.items():
            for package in question.missing_packages:
                self._lacking[package].append(result.id)
            for key, criterion in question.criteria.items():
                if criterion.verdict.held:
                    self.waiting[f"{name}.{key}"] += 1
                if criterion.verdict is Verdict.GRADER_ERROR:
                    self.errors.append(result.id)
                if criterion.verdict in (Verdict.WRONG_ANSWER, Verdict.EXCEPTION):
                    self._failing[result.id] = None

    def suspect_lines(self, folder: ResultsFolder) -> Iterator[str]:
        """Describe the cases that may be unfair. Only the records know their hidden answers."""
        records = filter(None, map(folder.record, self._failing))
        for suspect in suspect_cases(records, self.students - len(self.absent)):
            failure = clip(" ".join(suspect.failure.split()), _LONGEST_FAILURE)
            yield (
                f"{suspect.question}.{suspect.criterion}: {failure} "
                f"({count(len(suspect.students), 'student')}: {some_of(suspect.students)})"
            )

    def mistake_lines(self) -> Iterator[str]:
        for mistake in self._mistakes.commonest():
            students = some_of(mistake.students)
            yield f"{mistake.question}, {mistake.name} ({mistake.example}): {students}"

    def package_lines(self, python: str) -> Iterator[str]:
        for package, students in sorted(self._lacking.items()):
            command = shlex.join(
                [python, "-m", "pip", "install", _INSTALLED_AS.get(package, package)]
            )
            yield (
                f"`{package}` is not installed, so marks wait for {some_of(students)}. If it is "
                f"a package that you trust, run `{command}` and grade again."
            )


def some_of(students: list[str]) -> str:
    students = list(dict.fromkeys(students))
    if len(students) <= _MOST_NAMES:
        return listing(students)
    return listing([*students[:_MOST_NAMES], count(len(students) - _MOST_NAMES, "other")])
