"""This module handles questions that ask for a whole program, which each case runs afresh."""

import re
import shlex
from dataclasses import replace
from typing import Any

from grader.channels import CHANNELS, Difference
from grader.channels.arguments import ARGUMENTS
from grader.channels.printed import PRINTED, screen_of
from grader.channels.screen import Screen
from grader.channels.value import VALUE
from grader.common.program import Program
from grader.common.text import clip, one_line
from grader.extract import Bundle, Extraction
from grader.extract.extraction import extract_program
from grader.extract.solution import Solution
from grader.kinds.base import Kind
from grader.rubric.model import Question
from grader.sandbox.case import Case


class ProgramKind(Kind):
    channels = tuple(channel for channel in CHANNELS if channel not in (VALUE, ARGUMENTS))
    main_channel = PRINTED
    restarts_for_each_case = True

    @staticmethod
    def takes(question: Question) -> bool:
        return bool(question.program)

    def find(self, bundle: Bundle) -> Extraction:
        starter, reserved = self.handout.starter, self.handout.rubric.file_stems
        questions = self.handout.rubric.questions.values()
        asked_for = {name for question in questions for name in question.graded_names}
        return extract_program(bundle, self.file_name, starter, reserved, asked_for)

    @property
    def file_name(self) -> str:
        return self.question.program

    def equip(self, program: Program) -> Program:
        return replace(super().equip(program), script=True)

    def load(self, solution: Solution) -> Program:
        """Make a program whose `__main__` block runs, and in which an error in any cell counts."""
        program = super().load(solution)
        pieces = tuple(replace(piece, guarded=False) for piece in program.pieces)
        return replace(program, name="__main__", pieces=pieces)

    def spell_call(self, case: Case, program: Program, arguments: tuple[Any, ...]) -> str:
        file = program.pieces[-1].origin.file.rpartition("/")[2] if program.pieces else "program"
        return clip(one_line(shlex.join([file, *case.argv])), 200)

    def hint(self, difference: Difference, program: Program) -> str:
        source = "\n".join(piece.source for piece in program.pieces)
        defines_main = re.search(r"(?m)^def main\(", source)
        is_silent = screen_of(difference.seen) == Screen()
        if is_silent and defines_main and len(re.findall(r"\bmain\(", source)) == 1:
            return "The program defines `main` but never calls it. End it with `main()`."
        return ""
