"""Run each notebook's cells once, in a fork of a warm IPython, with nothing confined or judged.

This is the floor for an imported notebook. It is run as a script, by the peers' Python.
"""

import json
import os
import sys
from importlib import import_module
from pathlib import Path


def main(notebooks: list[str]) -> None:
    os.environ.update(MPLBACKEND="agg", OMP_NUM_THREADS="1")
    shell = import_module("IPython").InteractiveShell.instance()
    shell.enable_gui = lambda *_: None
    shell.display_formatter.active_types = ["text/plain"]
    text = Path(notebooks[0]).read_text(encoding="utf-8")
    for module in ("numpy", "scipy.linalg", "matplotlib.pyplot"):
        if module.partition(".")[0] in text:
            import_module(module)
    for path in notebooks:
        if not os.fork():
            for cell in json.loads(Path(path).read_bytes())["cells"]:
                if cell["cell_type"] == "code":
                    shell.run_cell("".join(cell["source"]))
            os._exit(0)
        os.wait()


if __name__ == "__main__":
    main(sys.argv[1:])
