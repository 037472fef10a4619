"""A worker imports this module, so that IPython starts once and not for each student."""

import sys
from importlib import import_module

from .shell import the_shell

# The first cell that is read costs much more than the rest.
the_shell().transform_cell("warm = [1.5, 'a']  # A rehearsal.")
# Every notebook's run would otherwise import these for itself.
for name in ("IPython.core.logger", "bdb", *(["numpy.random"] if "numpy" in sys.modules else [])):
    import_module(name)
