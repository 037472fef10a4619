"""What the instructor should know about a grading as a whole."""

from collections.abc import Iterator, Sequence

from grader.grading.limits import slow_machine_notice
from grader.grading.pipeline import Grader
from grader.intake import Class, unmatched_extensions
from grader.rubric.model import Rubric
from grader.sandbox.layers import confines_calls, confines_files
from grader.text import count, listing


def about_the_class(
    rubric: Rubric, found: Class, graded: Sequence[str], counted: Sequence[str], kept: int
) -> Iterator[str]:
    yield from found.notices
    for name in graded:
        if name not in counted:
            yield (
                f"Nobody attempted `{name}`, so it is left out of the totals. To count it, name "
                "it with --only."
            )
    if kept:
        yield (
            f"{count(kept, 'submission')} from an earlier grading into this folder "
            f"{'is' if kept == 1 else 'are'} kept. --prune removes those that are not given."
        )
    elif unmatched := unmatched_extensions(
        rubric.deadline, [one.student for one in found.submissions]
    ):
        yield f"The rubric gives an extension to {listing(unmatched)}, who matched no student."


def about_the_machine(grader: Grader) -> list[str]:
    layers = grader.sandbox.layers
    notices = []
    if not confines_files(layers):
        notices.append("Students' code ran unconfined: it could read and change your files.")
    elif not confines_calls(layers):
        notices.append(
            "Students' code could use the network and other processes. `grader doctor` says why."
        )
    return [*notices, *filter(None, [slow_machine_notice(grader.sandbox)])]
