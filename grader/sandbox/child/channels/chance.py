"""This module notices that code draws random numbers, and gives each of many runs its own draws."""

from __future__ import annotations

import sys
import time
from typing import Any

from .. import surroundings
from . import BaseRecorder, Scene

# Past the seed of any job, so that the steps never repeat the draws that loading made.
_SEEDS_APART = 10**5


class Recorder(BaseRecorder):
    """This recorder reports whether a step drew random numbers, or else seeds repeated cases.

    With the option `sampling`, the job repeats its cases to see how often each answer comes.
    """

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._is_sampling = "sampling" in scene.request["options"]
        self._seed: int = scene.request["random_seed"]
        self._cases_begun = 0
        if self._is_sampling:
            # A pause for effect would be repeated thousands of times.
            vars(time)["sleep"] = lambda seconds: None
        else:
            surroundings.seed(self._seed)
            self._states = _states()

    def begin_case(self) -> None:
        # Plain calls go on drawing where the last one stopped. Other cases start from a seed.
        if self._is_sampling and not (self._cases_begun and self.scene.case.get("is_call")):
            surroundings.seed((self._seed + _SEEDS_APART * (1 + self._cases_begun)) % 2**32)
        self._cases_begun += 1

    def report(self) -> Any:
        """Report True if anything has been drawn since the generators were last seeded."""
        return (not self._is_sampling and _states() != self._states) or None


def _states() -> list[Any]:
    """Return the state of each source of random numbers. Any new generator takes from the first."""
    states: list[Any] = [surroundings._entropy.getstate()]
    if "random" in sys.modules:
        states.append(sys.modules["random"].getstate())
    if "numpy.random" in sys.modules:
        _, key, *position = sys.modules["numpy.random"].get_state()
        states.append((key.tobytes(), position))
    return states
