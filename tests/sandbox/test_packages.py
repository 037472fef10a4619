"""Large packages cost a student neither time nor memory, and find their own files."""

import sysconfig
import venv
from dataclasses import replace
from pathlib import Path

import pytest

from grader.common.program import Piece, Position
from grader.sandbox import Sandbox
from grader.sandbox.job import MB, Ending
from grader.sandbox.layers import Layer, available_layers
from tests.sandbox.jobs import job, refused, value
from tests.support import write_files

forks = pytest.mark.skipif(Layer.FORK not in available_layers(), reason="this system does not fork")


@forks
def test_pandas_and_matplotlib_share_one_worker_that_has_loaded_both(sandbox):
    body = (
        "fonts = sys.modules['matplotlib.font_manager'].fontManager\n"
        "return os.getppid(), id(fonts), id(sys.modules['pandas']), os.listdir()"
    )
    first, *others = (
        value(sandbox, body, imports=imports)
        for imports in (("pandas",), ("numpy", "pandas"), ("matplotlib.pyplot", "json"))
    )
    assert others == [first, first]
    assert first[-1] == []
    assert not value(sandbox, "return 'pandas' in sys.modules", imports=("numpy",))


@forks
def test_a_package_that_only_another_cell_imports_is_loaded_too(sandbox):
    asked = job("return before")
    cells = ("import sys; before = 'numpy' in sys.modules", "import numpy as np")
    others = tuple(Piece(one, Position("answer.py", None, 1), guarded=True) for one in cells)
    whole = replace(asked.program, pieces=others + asked.program.pieces)
    assert sandbox.run(replace(asked, program=whole)).seen[0].value is True


@forks
@pytest.mark.parametrize(("used", "ending"), [(10, Ending.FINISHED), (150, Ending.MEMORY)])
def test_only_the_student_s_own_memory_counts(sandbox, used, ending):
    body = f"held = b'x' * {used * MB}; time.sleep(0.05)"
    assert sandbox.run(job(body, imports=("pandas",), memory=50 * MB)).ending is ending


@pytest.mark.skipif(Layer.LANDLOCK not in available_layers(), reason="files are not confined")
@pytest.mark.parametrize("course", ["share/course", "share", "."])
def test_a_package_reads_its_shared_files_and_nobody_reads_the_course_s(tmp_path, course):
    venv.create(tmp_path, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": ""}).lstrip("/"))
    files = {
        f"{packages}/maps.py": "import sys\nTILES = open(sys.prefix + '/share/maps/tiles').read()",
        f"{packages}/maps-1.dist-info/RECORD": "../../../share/maps/tiles,,\n",
        "share/maps/tiles": "here",
        "share/course/grading.yaml": "secret",
        "notes.txt": "secret",
    }
    write_files(tmp_path, files)
    with Sandbox(str(tmp_path), private=[tmp_path / course]) as box:
        assert value(box, "import maps; return maps.TILES", imports=("maps",)) == "here"
        for name in ("share/course/grading.yaml", "notes.txt"):
            assert refused(box, "open(arguments[0]).read()", str(tmp_path / name))


def test_a_table_that_plots_has_matplotlib_loaded_before_the_clock():
    assert "matplotlib.pyplot" in job("arguments[0].hist()", imports=("pandas",)).imports
    assert job("arguments[0].history()", imports=("pandas",)).imports == ["pandas"]
