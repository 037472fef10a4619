"""The example class, graded with the real command."""

import csv
import re

from tests.support import read_submissions, run_grader

RIGHT_COINGAME = "passed passed passed passed passed passed pending"
WRONG_COINGAME = "wrong_answer wrong_answer wrong_answer wrong_answer skipped skipped pending"
RIGHT_TAKEAWAY = "passed passed passed"
WRONG_TAKEAWAY = "wrong_answer wrong_answer wrong_answer"
NO_TAKEAWAY = "missing missing missing"
EXPECTED = {
    "amara": (25, RIGHT_COINGAME, RIGHT_TAKEAWAY),
    "bo": (25, RIGHT_COINGAME, RIGHT_TAKEAWAY),
    "carmen": (
        11,
        "passed time_limit skipped skipped skipped not_met pending",
        "passed passed time_limit",
    ),
    "dev": (4, WRONG_COINGAME, "passed wrong_answer wrong_answer"),
    "elif": (17, "passed passed wrong_answer wrong_answer skipped passed pending", RIGHT_TAKEAWAY),
    "farid": (8, "exception passed passed passed skipped skipped pending", WRONG_TAKEAWAY),
    "greta": (0, WRONG_COINGAME, WRONG_TAKEAWAY),
    "hiro": (0, WRONG_COINGAME, "time_limit skipped skipped"),
    "ines": (10, "pending pending pending wrong_answer skipped not_met pending", RIGHT_TAKEAWAY),
    "jonas": (2, "syntax_error " * 4 + "skipped skipped pending", "crashed crashed passed"),
    "kofi": (0, " ".join(["missing"] * 7), NO_TAKEAWAY),
    "lena": (15, RIGHT_COINGAME, NO_TAKEAWAY),
}


def marks(out):
    def verdicts(question):
        return " ".join(one["verdict"] for one in question["criteria"].values())

    return {
        name: (one["score"], *map(verdicts, one["questions"].values()))
        for name, one in read_submissions(out).items()
    }


def test_every_verdict_and_every_report(tmp_path):
    done = run_grader("grade", "submissions", "--out", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert marks(tmp_path) == EXPECTED

    assert re.search(r"amara +15/20 +10/10 +25/30 +5", done.stdout)
    assert re.search(r"counts every move.*dev and hiro", done.stdout)
    assert "lookup_table: ines" in done.stdout
    with (tmp_path / "grades.csv").open(encoding="utf-8-sig", newline="") as table:
        rows = {row["id"]: row for row in csv.DictReader(table)}
    assert {name: int(row["score"]) for name, row in rows.items()} == {
        name: expected[0] for name, expected in EXPECTED.items()
    }
    assert rows["amara"]["coingame.proof"] == ""
    for name, words in {
        "elif": "overflow",
        "farid": "At cell 3, line 3",
        "greta": "not `print`",
        "jonas": "curly quote",
        "lena": "canwin",
    }.items():
        assert words in (tmp_path / "feedback" / f"{name}.txt").read_text(encoding="utf-8")
    greta = read_submissions(tmp_path)["greta"]["questions"]["coingame"]
    assert greta["criteria"]["proof"]["evidence"]["status"] == "blank"
    assert greta["provenance"]["confinement"] != "none"
