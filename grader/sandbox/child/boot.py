"""This script starts a worker under any interpreter, whether or not grader is installed there."""

import importlib
import sys
import types

if __name__ == "__main__":
    # A private name leaves `grader` free for the stand-in that students' cells import.
    package = types.ModuleType("_sandbox")
    package.__path__ = [sys.path.pop(0)]
    sys.modules[package.__name__] = package
    importlib.import_module(f"{package.__name__}.{sys.argv[1]}").main(*sys.argv[2:])
