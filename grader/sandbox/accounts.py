"""This module has the users that jobs run as when the grader is root.

File permissions then guard the answers.
"""

import os
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Account:
    """An `Account` is a user and a group, by number. Neither has to exist on the machine."""

    user: int
    group: int


# The two share a user, so that each can open the files that the other makes in the working folder.
# Only the tests' group may read the tests, and Linux lets no process look into another group's.
STUDENTS = Account(65534, 65534)
TESTS = Account(65534, 65533)

_users_are_separate = False


def separate_users() -> None:
    """Start every later worker under its sandbox's account. Only root can do that.

    It holds for the whole process, so that no sandbox can be overlooked and stay root.
    """
    global _users_are_separate
    _users_are_separate = True


def process_options(account: Account) -> dict[str, Any]:
    """Return the arguments that make `subprocess.Popen` start a worker under this account."""
    if not _users_are_separate:
        return {}
    return {"user": account.user, "group": account.group, "extra_groups": []}


def share_folder(folder: str) -> None:
    """Let the accounts write in a working folder. It stays ours, so they cannot replace it."""
    if _users_are_separate:
        os.chmod(folder, 0o777)
