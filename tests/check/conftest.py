import pytest
from click.testing import CliRunner

from grader.cli import main
from tests.release.kits import copy_of_kit
from tests.support import write_files


@pytest.fixture
def kit(tmp_path, monkeypatch):
    folder = copy_of_kit(tmp_path)
    monkeypatch.chdir(folder)
    for name in ("GITHUB_WORKSPACE", "GITHUB_STEP_SUMMARY", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def check(kit):
    """The command, in this process, on a file written in a kit."""

    def run(source, *flags, name="answer.py"):
        write_files(kit, {name: source})
        return CliRunner().invoke(main, ["check", name, *map(str, flags)], catch_exceptions=False)

    return run
