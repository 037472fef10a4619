from tests.fixtures.assignments import DOUBLE, command, generated


def test_a_release_names_the_packages_that_it_will_not_install(tmp_path):
    reference = "import math, yaml\nimport helper\n" + DOUBLE
    rubric = generated(tmp_path, reference, {"helper.py": "import numpy.linalg\n"})
    release = ("release", "--rubric", rubric.path, "--out", tmp_path / "kit")
    assert "references import yaml, but only numpy" in command(*release).output
    assert "references import" not in command(*release, "--package", "PyYAML").output


def test_a_helper_among_the_data_is_no_package(tmp_path):
    files = {"given/tools.py": ""}
    rubric = generated(tmp_path, "import tools\n" + DOUBLE, files, data=["given/tools.py"])
    done = command("release", "--rubric", rubric.path, "--out", tmp_path / "kit")
    assert (done.exit_code, "references import" in done.output) == (0, False)
