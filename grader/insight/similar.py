"""This module finds pairs of submissions that share rare code, for a person to judge.

Pairs come from an index of the fragments that a few submissions hold, so their number grows with
the class and not with its square.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isqrt, log
from pathlib import Path
from typing import TypedDict

from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.record import SIMILAR_CODE, Flag, Record
from grader.common.text import listing
from grader.grading.assignment import build
from grader.grading.batch import OnProgress
from grader.insight.fingerprints import FRAGMENT, fingerprint
from grader.results.folder import ResultsFolder
from grader.results.insights import Insight, Insights, code_digest
from grader.results.searches import last_search, noting_search
from grader.rubric.files import read_named

_WHOLE = ""
_MOST_HOLDERS = 10
# The weight of rare fragments that a pair must share in a class this large. A smaller needs more.
_LEAST_WEIGHT, _LARGE_CLASS = 6, 300
_LEAST_SHARE_OF_RARE, _LEAST_SHARE_OF_ALL = 0.7, 0.75


@dataclass(frozen=True, eq=False)
class _Work:
    """A `_Work` is a submission with the `fragments` of each question, and of the `_WHOLE`.

    `term` is the folder of an earlier class. `mistakes` tell one set of wrong answers from another.
    """

    student: str
    team: frozenset[str]
    term: str
    fragments: dict[str, frozenset[int]]
    mistakes: dict[str, str]

    @property
    def name(self) -> str:
        return f"`{self.student}`" + (f" of {self.term}" if self.term else "")


class Match(TypedDict):
    """A `Match` is a flag's evidence. `holders` pairs each rare fragment with how many have it."""

    student: str
    other: str
    term: str
    name: str
    questions: list[str]
    mistakes: list[str]
    weight: float
    holders: list[list[int]]
    compared: int


def find_similar(
    store: Insights, earlier: Sequence[ResultsFolder], progress: OnProgress
) -> list[Match]:
    """Compare the class with itself and the `earlier` terms, and save a flag for each pair.

    The pairs are returned, the strongest first.
    """
    terms = [str(term.path) for term in earlier]
    with noting_search(store.folder, store.command, store.folder.info.questions, terms):
        return _find_pairs(store, earlier, progress)


def earlier_terms(folder: ResultsFolder) -> list[ResultsFolder]:
    """Return the earlier terms that this class was last compared with."""
    if search := last_search(folder, "similar"):
        terms = set(search.earlier)
    else:
        store = Insights(folder, "similar")
        insights = (
            found for record in folder.records() for found in store.standing(record).values()
        )
        terms = {match["term"] for found in insights for match in found.evidence["matches"]}
    try:
        return [ResultsFolder.open(Path(term)) for term in sorted(terms - {""})]
    except GraderError as error:
        raise GraderError(
            f"An earlier term that was compared is gone. {error} Or run `grader similar`, which "
            "compares only the terms that it is given."
        ) from None


def _find_pairs(
    store: Insights, earlier: Sequence[ResultsFolder], progress: OnProgress
) -> list[Match]:
    folders = [store.folder, *earlier]
    paths = (path for folder in folders for path in handouts(folder) if path.is_file())
    given = {
        fragment
        for path in paths
        for fragment in fingerprint({path.name: read_named(path)}).fragments
    }
    total = sum(len(folder.record_paths()) for folder in folders)
    works: list[_Work] = []
    for folder in folders:
        for record in folder.records():
            works.append(_read_work(folder, record, given, is_earlier=folder is not store.folder))
            progress(len(works), total)
    index = _Index([work for work in works if work.fragments.get(_WHOLE)])
    pairs = []
    for work in (work for work in works if not work.term):
        matches = sorted(index.matches(work), key=lambda match: -match["weight"])
        if stored := store.folder.record(work.student):
            _save(store, stored, matches)
        pairs += [match for match in matches if match["term"] or match["student"] < match["other"]]
    return sorted(pairs, key=lambda match: -match["weight"])


def handouts(folder: ResultsFolder) -> list[Path]:
    """Return the starters and `setup` files, whose code is nobody's own."""
    rubric = folder.rubric
    names = (
        name
        for question in rubric.questions.values()
        for name in (question.starter, question.setup)
    )
    return [rubric.folder / name for name in dict.fromkeys(names) if name]


def _read_work(folder: ResultsFolder, record: Record, given: set[int], is_earlier: bool) -> _Work:
    """Read a submission's fragments. That is slow, so this term's are saved for the next time."""
    student, store = record.student, Insights(folder, "fingerprints")
    basis = digest(build(), FRAGMENT, list(record.assessments))
    saved = [insight for insight in store.of(record).values() if insight.basis == basis]
    found = saved[0].evidence if saved else _fragments(folder, record)
    if found and not (saved or is_earlier):
        name, first = next(iter(record.assessments.items()))
        store.save(student.id, {name: Insight(first.provenance, basis, evidence=found)})
    return _Work(
        student.id,
        frozenset(member.id for member in (student, *student.partners)),
        str(folder.path) if is_earlier else "",
        {name: frozenset(hashes) - given for name, hashes in found.items()},
        {
            name: answer.mistake.signature
            for name, answer in record.assessments.items()
            if answer.mistake
        },
    )


def _fragments(folder: ResultsFolder, record: Record) -> dict[str, list[int]]:
    """Return the hashes of the fragments in each question's code, and in the whole submission."""
    fragments, found = fingerprint(folder.handed_in(record.student.id)).fragments, {}
    for name, question_record in record.assessments.items():
        code = question_record.code
        lines = {
            piece.position(at) for piece in code for at in range(1, piece.source.count("\n") + 2)
        }
        found[name] = [fragment for fragment in fragments if fragments[fragment] <= lines]
    return {**found, _WHOLE: list(fragments)} if found else {}


class _Index:
    """This index says who holds each rare fragment, and how many make each mistake."""

    def __init__(self, works: list[_Work]) -> None:
        self._size = len(works)
        self._most = min(_MOST_HOLDERS, max(2, isqrt(len(works))))
        self._needed = _LEAST_WEIGHT * max(1, log(_LARGE_CLASS) / log(len(works) + 2))
        self._mistakes = Counter(pair for work in works for pair in work.mistakes.items())
        self._counts = Counter(fragment for work in works for fragment in work.fragments[_WHOLE])
        self._holders: dict[int, list[_Work]] = defaultdict(list)
        for work in works:
            for fragment in work.fragments[_WHOLE]:
                if 1 < self._counts[fragment] <= self._most:
                    self._holders[fragment].append(work)

    def matches(self, work: _Work) -> Iterator[Match]:
        """Yield a match for each submission, outside the team, that shares enough rare code."""
        shared = defaultdict(list)
        for fragment in sorted(work.fragments.get(_WHOLE, ())):
            for other in self._holders.get(fragment, ()):
                if other.term or not other.team & work.team:
                    shared[other].append(fragment)
        for other, fragments in shared.items():
            mistakes = [
                name
                for name, signature in work.mistakes.items()
                if other.mistakes.get(name) == signature
                and self._mistakes[name, signature] <= self._most
            ]
            needed = self._needed / (2 if mistakes else 1)
            if len(fragments) < needed:
                continue
            parts = [
                part
                for part in work.fragments
                if self._is_alike(work, other, part, fragments, needed)
            ]
            if parts:
                yield {
                    "student": work.student,
                    "other": other.student,
                    "term": other.term,
                    "name": other.name,
                    "questions": [name for name in parts if name != _WHOLE],
                    "mistakes": mistakes,
                    "weight": round(self._weight(fragments) * (2 if mistakes else 1), 1),
                    "holders": [[fragment, self._counts[fragment]] for fragment in fragments],
                    "compared": self._size,
                }

    def _weight(self, fragments: list[int]) -> float:
        """Add up the fragments: one that only the pair has counts 1, and a commoner one less.

        It falls slowly, or a copy would be safe once it had been passed on to a few more.
        """
        return sum(float((self._counts[fragment] - 1) ** -0.75) for fragment in fragments)

    def _is_alike(
        self, work: _Work, other: _Work, part: str, rare: list[int], needed: float
    ) -> bool:
        """Return whether most of the shorter answer matches; long ones share a little by chance."""
        both = work.fragments[part], other.fragments.get(part, frozenset())
        common = both[0] & both[1]
        rare = [fragment for fragment in rare if fragment in common]
        return (
            self._weight(rare) >= needed
            and len(common) >= _LEAST_SHARE_OF_ALL * min(map(len, both))
            and len(rare) >= _LEAST_SHARE_OF_RARE * min(map(self._how_many_rare, both))
        )

    def _how_many_rare(self, fragments: frozenset[int]) -> int:
        return sum(self._counts[fragment] <= self._most for fragment in fragments)


def _save(store: Insights, record: Record, matches: list[Match]) -> None:
    """Save a student's matches, each with the first question that it is about."""
    by_question: dict[str, list[Match]] = {
        name: [] for name in store.saved(record.student.id) if name in record.assessments
    }
    for match in matches:
        by_question.setdefault([*match["questions"], *record.assessments][0], []).append(match)
    insights = {
        name: Insight(
            record.assessments[name].provenance,
            flags=tuple(Flag(SIMILAR_CODE, _message(match)) for match in found),
            evidence={"matches": found},
            code=code_digest(record.assessments[name]),
        )
        for name, found in by_question.items()
    }
    if insights:
        store.save(record.student.id, insights)


def _message(match: Match) -> str:
    where = f"for {listing(match['questions'])}" if match["questions"] else "as a whole"
    mistakes = " Both give the same unusual wrong answers." * bool(match["mistakes"])
    return (
        f"The code {where} is much like that of {match['name']}, in ways that few others share."
        f"{mistakes} Likeness alone does not say how it came about."
    )
