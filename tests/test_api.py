import pytest

import grader
from tests.support import RUBRIC


@pytest.mark.parametrize(("paths", "jobs", "says"), [([], 1, "`paths`"), ("class", -1, "`jobs`")])
def test_a_call_that_could_grade_nobody_is_refused(tmp_path, paths, jobs, says):
    with pytest.raises(grader.GraderError, match=says):
        grader.grade_class(grader.load_rubric(RUBRIC), paths, tmp_path / "results", jobs=jobs)
