"""This module describes what a person sees while a step runs: output, prompts and typed lines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_ENDS_OF_PROMPTS = (":", "?", ">", "=")


class InputRead(NamedTuple):
    """An `InputRead` is one line of input, with its prompt and what was printed since the last.

    `typed` is None if the input had ended.
    """

    printed: str
    prompt: str
    typed: str | None

    @property
    def finished(self) -> str:
        """Return the whole lines of what was printed."""
        return self.printed[: self.printed.rfind("\n") + 1]

    @property
    def unfinished(self) -> str:
        """Return what was printed on the line where the input is typed. It may be a prompt."""
        return self.printed[self.printed.rfind("\n") + 1 :]


@dataclass(frozen=True)
class Screen:
    """This is what a person would have seen on the screen during one step.

    `last` was printed after the last read. `errors` is the end of what went to stderr.
    """

    reads: tuple[InputRead, ...] = ()
    last: str = ""
    exit_message: str = ""
    errors: str = ""

    @property
    def output(self) -> str:
        """Return all that was printed, without the prompts of `input()`."""
        return "".join(read.printed for read in self.reads) + self.last

    @property
    def with_prompts(self) -> str:
        """Return the lines of the screen, without what was typed."""
        lines = (read.printed + read.prompt for read in self.reads)
        return "".join(map(_as_whole_lines, lines)) + self.last

    def without_prompts(self, is_prompt: Sequence[bool]) -> str:
        """Return the output, without the unfinished lines that are prompts too."""
        pairs = zip(self.reads, is_prompt, strict=True)
        return (
            "".join(read.finished if prompt else read.printed for read, prompt in pairs) + self.last
        )

    def ending_with_message(self, text: str) -> str:
        """Return `text`, followed by any message that was given to `sys.exit`."""
        return _as_whole_lines(text) + self.exit_message if self.exit_message else text

    def readings(self) -> Iterator[str]:
        """Yield each text that a person might take for the output, the likeliest first."""
        texts = [self.without_prompts([True] * len(self.reads))]
        if self.reads:
            piped = "".join(read.printed + read.prompt for read in self.reads) + self.last
            texts += [self.output, piped, self.with_prompts]
        for text in dict.fromkeys(texts):
            yield self.ending_with_message(text)
            if self.exit_message:
                yield text
            if self.errors:
                yield _as_whole_lines(text) + self.errors
        if self.reads and self.reads[-1].typed is None and self.last:
            # What follows a closing "Press Enter" is no part of the answer.
            yield from Screen(self.reads).readings()

    def without_instructions(self) -> Iterator[str]:
        """Yield the output without whole lines that may only tell a person what to type.

        Those are all the lines before the last read, or else the lines before the first read and
        the line before each read that has no prompt in words.
        """
        if not any(read.finished.strip() for read in self.reads):
            return
        yield self.ending_with_message(self.last)
        kept = []
        for read in self.reads[1:]:
            lines = read.finished.splitlines(keepends=True)
            has_prompt = any(map(str.isalpha, read.unfinished + read.prompt))
            kept += lines if has_prompt else lines[:-1]
        yield self.ending_with_message("".join(kept) + self.last)

    def dialogue(self, lines_of_output: int) -> list[str]:
        """Return the screen, typed lines included, up to so many lines of output."""
        shown: list[str] = []
        has_begun = False
        for read in (*self.reads, InputRead(f"{self.last}\n", "", None)):
            for line in read.finished.splitlines():
                has_begun = has_begun or bool(line.strip())
                if has_begun and not lines_of_output:
                    return shown
                lines_of_output -= has_begun
                shown.append(line)
            if read.typed is not None:
                shown.append(f"{read.unfinished}{read.prompt}{read.typed} (typed)")
        return shown


def find_prompts(screens: Sequence[Screen], source: str) -> list[list[bool]]:
    """Say of each read of the reference's whether the unfinished line before it is a prompt.

    It is output if it changes with the input. Where too few cases reach the read to show that, or
    they reach it by different branches, it is a prompt if it looks like one.
    """
    witnesses: dict[int, dict[int, str]] = defaultdict(dict)
    for screen in screens:
        typed_so_far = 0
        for number, read in enumerate(screen.reads):
            witnesses[number][typed_so_far] = read.unfinished
            typed_so_far = hash((typed_so_far, read.typed))

    def is_prompt(number: int, text: str) -> bool:
        is_constant = len(set(witnesses[number].values())) == 1
        if is_constant and (not number or len(witnesses[number]) > 1):
            return True
        looks_like_one = text.rstrip().endswith(_ENDS_OF_PROMPTS)
        return looks_like_one and (is_constant or text.strip() in source)

    return [
        [is_prompt(number, read.unfinished) for number, read in enumerate(screen.reads)]
        for screen in screens
    ]


def _as_whole_lines(text: str) -> str:
    return text if not text or text.endswith("\n") else f"{text}\n"
