"""How often the method and the growth agree with the labels of a folder of solutions.

python benchmarks/accuracy/measure.py tuning [--python PATH] [--all]
"""

import tempfile
from pathlib import Path
from typing import Any

import click
import yaml

from grader.fixtures.generate import generate_fixtures
from grader.grading import Grader
from grader.rubric import load_rubric

HERE = Path(__file__).parent
DYNAMIC = ("bottom_up", "memoised")


def read(path: Path) -> Any:
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def solutions_in(folder: str) -> list[dict[str, Any]]:
    return [one for path in sorted((HERE / folder).glob("*.yaml")) for one in read(path)]


def write_assignment(folder: Path) -> Path:
    """One question a problem, each judged on its method and its growth."""
    questions = {}
    for name, problem in read(HERE / "problems.yaml").items():
        (folder / f"{name}.py").write_text(problem["source"], encoding="utf-8")
        reference: dict[str, Any] = {}
        exec(problem["source"], reference)
        groups = {f"published{i}": sizes for i, sizes in enumerate(problem["published"])}
        criteria: dict[str, Any] = {
            group: {
                "marks": 1,
                "cpu": 0.5,
                "hidden": group == "hidden",
                "cases": {"calls": [list(reference["size"](n)) for n in sizes]},
            }
            for group, sizes in {**groups, "hidden": problem["hidden"]}.items()
        }
        criteria["method"] = {"marks": 1, "method": list(DYNAMIC)}
        questions[name] = {
            "function": "f",
            "reference": f"{name}.py",
            "size": "n" if reference["size"](7) == (7,) else {"generator": "size"},
            "criteria": criteria,
        }
    rubric = folder / "grading.yaml"
    rubric.write_text(yaml.safe_dump({"questions": questions}, sort_keys=False), encoding="utf-8")
    return rubric


def growth_class(measured: str | None) -> str | None:
    """The labels do not give the base of an exponential."""
    return "exponential" if measured and measured.endswith("^n)") else measured


@click.command()
@click.argument("folder", type=click.Choice(["tuning", "fresh"]))
@click.option("--python", help="The interpreter that runs the solutions.")
@click.option("--all", "show_all", is_flag=True, help="List the right ones too.")
def main(folder: str, python: str | None, show_all: bool) -> None:
    solutions = solutions_in(folder)
    methods, growths = [], []
    with tempfile.TemporaryDirectory() as scratch:
        rubric = load_rubric(write_assignment(Path(scratch)))
        generate_fixtures(rubric)
        with Grader(rubric, python=python) as grader:
            for one in solutions:
                files, problem = {"answer.py": one["source"].encode()}, one["problem"]
                finding = grader.assess(files, [problem])[problem].findings["method"]
                seen = finding.evidence
                methods.append((one["method"], seen.get("method")))
                growths.append((one["growth"], growth_class(seen.get("measured"))))
                if show_all or any(label != found for label, found in (methods[-1], growths[-1])):
                    print(f"{problem}/{one['name']}: labelled {one['method']}, {one['growth']}")
                    print(f"    found {seen.get('method')}, {seen.get('measured')}")
                    print(f"    {seen.get('reason', finding.message)} {seen.get('note', '')}")
    for name, pairs, unsure in (("method", methods, "unclear"), ("growth", growths, None)):
        right = sum(label == found for label, found in pairs)
        wrong = sum(found not in (label, unsure) for label, found in pairs)
        print(f"{name}: {right} of {len(pairs)} right, {wrong} confidently wrong")
    slandered = sum(label in DYNAMIC and found == "plain_recursion" for label, found in methods)
    print(f"dynamic programming called plain recursion: {slandered}")


if __name__ == "__main__":
    main()
