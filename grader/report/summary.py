"""What is worth saying about a class, gathered one result at a time."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from grader.common.record import Mistake, Verdict
from grader.common.results import SubmissionResult
from grader.common.text import count, listing
from grader.report.moves import EarlierMarks, Move

MOST_ROWS = 100
_MOST_NAMES = 5
_INSTALLED_AS = {
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


def _groups() -> defaultdict[str, list[str]]:
    return defaultdict(list)


@dataclass
class Summary:
    earlier: EarlierMarks
    students: int = 0
    total: Decimal = Decimal(0)
    rows: list[SubmissionResult] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    waiting: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)
    flagged: defaultdict[str, list[str]] = field(default_factory=_groups)
    lacking: defaultdict[str, list[str]] = field(default_factory=_groups)
    mistakes: dict[tuple[str, str], tuple[Mistake, list[str]]] = field(default_factory=dict)

    def add(self, result: SubmissionResult) -> None:
        self.students += 1
        self.total += result.final_score
        if len(self.rows) < MOST_ROWS:
            self.rows.append(result)
        if move := self.earlier.move_of(result):
            self.moves.append(move)
        for kind in {flag.kind for flag in result.flags}:
            self.flagged[kind].append(result.id)
        verdicts = set()
        for name, question in result.questions.items():
            for package in question.missing_packages:
                self.lacking[package].append(result.id)
            if mistake := question.mistake:
                entry = self.mistakes.setdefault((name, mistake.signature), (mistake, []))
                entry[1].append(result.id)
            for key, criterion in question.criteria.items():
                verdicts.add(criterion.verdict)
                if criterion.verdict.held:
                    self.waiting[f"{name}.{key}"] += 1
        if Verdict.GRADER_ERROR in verdicts:
            self.errors.append(result.id)

    def mistake_lines(self) -> Iterator[str]:
        """Known mistakes, and unknown ones that more than one student made; commonest first."""
        commonest = sorted(self.mistakes.items(), key=lambda pair: -len(pair[1][1]))
        for (question, _), (mistake, students) in commonest:
            if mistake.name or len(students) > 1:
                what = (mistake.name or "the same wrong answers").replace("_", " ")
                yield f"{question}, {what} ({mistake.example}): {some_of(students)}"

    def package_lines(self, python: str) -> Iterator[str]:
        for package, students in sorted(self.lacking.items()):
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
