"""Time and memory of extraction as a notebook grows: `python benchmarks/scaling.py`."""

import json
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

from grader.extract import extract, read_documents

ANSWER = "def answer(n):\n    return table[n] + last\n"
SET_UP = "table = [0]\nlast = 0"
UNRELATED = (
    "def task{n}(xs):\n    return [x * {n} for x in xs if x]",
    "data{n} = list(range({n}))\nprint(sum(data{n}))",
    "%matplotlib inline\nfor i in range({n}):\n    print(answer(i))",
    "print 'cell {n}'",
)
SHAPES: dict[str, Callable[[int], list[str]]] = {
    "unrelated cells": lambda size: [
        SET_UP,
        *(UNRELATED[n % 4].format(n=n) for n in range(size - 2)),
        ANSWER,
    ],
    "every cell needed": lambda size: [
        SET_UP,
        *(f"last = last + {n}\ntable.append(last)" for n in range(size - 2)),
        ANSWER,
    ],
    "redefined in every cell": lambda size: [SET_UP, *[ANSWER] * (size - 1)],
    "rebound below in every cell": lambda size: [
        SET_UP,
        ANSWER,
        *(f"last = {n}\nprint(answer(0))" for n in range(size - 2)),
    ],
}


def notebook(sources: list[str], output_bytes: int = 0) -> bytes:
    outputs = [{"data": {"image/png": "A" * output_bytes}}] if output_bytes else []
    cells = [{"cell_type": "code", "source": one, "outputs": outputs} for one in sources]
    return json.dumps({"cells": cells, "nbformat": 4}).encode()


def read(content: bytes, function: str) -> None:
    next(extract(read_documents({"a.ipynb": content}), function).readings())


def report(label: str, content: bytes, function: str = "answer", repeats: int = 3) -> None:
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        read(content, function)
        seconds.append(time.process_time() - start)
    tracemalloc.start()
    read(content, function)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"{label:44} {min(seconds) * 1000:9.1f} ms {peak / 2**20:8.1f} MB")


def filled_in_handout() -> bytes:
    root = Path(__file__).parents[1]
    handout = json.loads((root / "starter/coingame.ipynb").read_text(encoding="utf-8"))
    for cell in handout["cells"]:
        if "".join(cell["source"]).startswith("def coingame_dp"):
            cell["source"] = (root / "reference/coingame.py").read_text(encoding="utf-8")
    return json.dumps(handout).encode()


def main() -> None:
    report("the handout, with the reference pasted in", filled_in_handout(), "coingame_dp", 50)
    for shape, cells in SHAPES.items():
        for size in (100, 1_000, 10_000):
            report(f"{shape}, {size:,} cells", notebook(cells(size)))
    for megabytes in (1, 10, 100):
        content = notebook(SHAPES["unrelated cells"](100), megabytes * 2**20 // 100)
        report(f"100 cells with {megabytes} MB of plots", content)


if __name__ == "__main__":
    main()
