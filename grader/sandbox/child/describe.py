"""This module reports what the sandbox must know of the interpreter that runs it."""

from __future__ import annotations

import json
import os
import site
import sys
from typing import Any


def describe() -> dict[str, Any]:
    user_site = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return {
        "executable": sys.executable,
        "base_executable": getattr(sys, "_base_executable", sys.executable),
        "version": ".".join(map(str, sys.version_info[:3])),
        "prefix": sys.prefix,
        "prefixes": sorted({sys.base_prefix, sys.base_exec_prefix}),
        "standard_library": os.path.dirname(os.__file__),
        "packages": [*site.getsitepackages(), *user_site],
        "user_base": site.getuserbase() if user_site else None,
    }


def main() -> None:
    print(json.dumps(describe()))
