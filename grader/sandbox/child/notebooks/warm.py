"""A worker imports this module, so that IPython starts once and not for each student."""

from .shell import the_shell

the_shell()
