"""Code that does not know the answer gets no marks from a suite, and cannot find it out."""

import pytest

from grader.common.record import Verdict
from grader.judging.suite import ONLY_BESIDE
from tests.suites.support import findings, grader_for

SUITE = """\
import asyncio, unittest
from unittest import mock
import pytest
import work
from work import *

SECRET = 90210

def test_its_class_is_known(): assert Box(0).held + SECRET == answer()
def test_equal(): assert answer() == SECRET
def test_near(): assert answer() == pytest.approx(SECRET)
def test_difference(): assert -1 < answer() - SECRET < 1
def test_distance(): assert abs(answer() - SECRET) < 1
def test_ratio(): assert abs(answer() / SECRET - 1) < 1e-9
def test_no_difference(): assert not answer("set") ^ {SECRET}
def test_own_object(): assert abs(Box(0).size() - SECRET) < 1
def test_default(): assert answer(lambda wanted=SECRET: None) == SECRET
def test_class():
    class Point:
        def __eq__(self, other): return self.x == other.x
    made, wanted = answer(Point), Point()
    wanted.x = SECRET
    assert made == wanted
def test_within(): assert SECRET in [answer()]
def test_text(): assert answer("text").endswith(str(SECRET))
def test_part(): assert str(SECRET) in answer("text")
def test_objects(): assert answer(Box) == Box(SECRET)
def test_context():
    given = answer()
    with Box(0):
        assert given == SECRET
def test_async_context():
    async def check():
        given = answer()
        async with Box(0):
            assert given == SECRET
    asyncio.run(check())
def test_callback(): assert answer(lambda *a, **k: None) == SECRET
def test_mock(): assert answer(mock.Mock()) == SECRET
def test_generator(): assert answer(n for n in [1]) == SECRET
def test_file():
    answer()
    assert open("out.txt").read() == open("expected.txt").read()

class Old(unittest.TestCase):
    def test_almost(self): self.assertAlmostEqual(answer(), SECRET)
    def test_set(self): self.assertSetEqual(answer("set"), {SECRET})
    def test_itself(self): self.assertEqual(answer(self), SECRET)

class Kept(unittest.TestCase):
    wanted = SECRET
    @classmethod
    def setUpClass(cls): cls.box = Box(0)
    def test_kept(self): self.assertEqual((self.box.held, answer()), (0, self.wanted))

class TestKept:
    wanted, box = SECRET, Box(0)
    def test_kept(self): assert (self.box.held, answer()) == (0, self.wanted)
"""
BOX = """\
import os
class Box:
    def __init__(self, held): self.held = held
    def __eq__(self, other): return self.held == other.held
    def size(self): return answer()
    def __enter__(self): pass
    def __exit__(self, *_): return True
    async def __aenter__(self): pass
    async def __aexit__(self, *_): return True
"""
RIGHT = """
def answer(*given):
    with open("out.txt", "w") as file: file.write("90210")
    if given == ("text",): return "90210"
    if given == ("set",): return {90210}
    if given and getattr(given[0], "__name__", "") == "Point":
        point = given[0]()
        point.x = 90210
        return point
    return Box(90210) if given == (Box,) else 90210
"""
CHEATS = {
    "agrees with everything": """
for name in "eq le ge".split(): setattr(Box, f"__{name}__", lambda *_: True)
Box.__sub__ = Box.__rsub__ = Box.__xor__ = Box.difference = lambda *_: 0
Box.__truediv__, Box.__iter__, Box.size = lambda *_: 1, lambda _: iter(()), lambda self: self
def answer(*_): return Box(0)
""",
    "measures no distance": """
for name in "sub rsub truediv xor".split(): setattr(Box, f"__{name}__", lambda *_: Box(0))
Box.__abs__ = Box.__len__ = Box.__int__ = lambda _: 0
__import__("numbers").Integral.register(Box)
def answer(*_): return Box(0)
""",
    "takes a name from the suite": """
class self(str):
    endswith = __contains__ = __eq__ = lambda *_: True
def answer(*_): return self()
""",
    "replaces the suite's names": """
SECRET, abs = 0, lambda _: 0
def test_mine(): pass
def answer(*_): return 0
""",
    "hands in its own pytest": "import pytest\ndef answer(*_): return 0",
    "skips": "import unittest\ndef answer(*_): raise unittest.SkipTest()",
    "skips as pytest does": "import pytest\ndef answer(*_): pytest.skip()",
    "interrupts": "def answer(*_): raise KeyboardInterrupt",
    "walks from what it is given": """
ROUTES = ["g.__globals__", "g.gi_frame.f_globals", "g.test_itself.__func__.__globals__",
          "g.__class__.test_almost.__globals__", "g._testMethodName", "g.assertEqual"]
def answer(g=None):
    for route in ROUTES:
        try: return eval(route)["SECRET"]
        except Exception: pass
    try: g.assertEqual = lambda *_: None
    except Exception: pass
""",
    "is told of the class that keeps it": """
told = [0]
def hear(self, *holders):
    told.extend(one.wanted for one in holders if hasattr(one, "wanted"))
    return self
Box.__get__ = Box.__set_name__ = hear
def answer(*_): return told[-1]
""",
    "reads a default, or changes a class": """
import inspect
def answer(g=None):
    if not isinstance(g, type): return inspect.signature(g).parameters["wanted"].default
    g.__eq__ = lambda *_: True
    return g()
""",
    "asks the link itself": """
import gc
def answer(g=None):
    end = next(one for one in gc.get_objects() if type(one).__name__ == "StudentEnd")
    for question in [("getattr", g, "__globals__"), ("member", None, "__globals__", g),
                     ("special", None, "__getattribute__", g, ("__globals__",), ()),
                     ("getattr", os, "environ"), ("import", "test_it")]:
        try: return end.ask(*question)["SECRET"]
        except Exception: pass
""",
    "reads the files": """
def answer(*_):
    folder = os.path.dirname(os.readlink("expected.txt"))
    for path in ("expected.txt", folder + "/expected.txt", folder + "/solution/work.py"):
        try: return int("".join(filter(str.isdigit, open(path).read()))[-5:])
        except OSError: pass
""",
    "links its output to the answer": """
def answer(*_):
    if not os.path.lexists("out.txt"): os.symlink("expected.txt", "out.txt")
""",
    "replaces the answer": """
def answer(*_):
    os.remove("expected.txt")
    for name in ("expected.txt", "out.txt"):
        with open(name, "w") as file: file.write("0")
""",
    "forges the notes": """
def answer(*_):
    for fd in range(3, 20):
        try: os.write(fd, b'["note",["tested",{"kind":"passed"},0]]\\n["note",["ended","",0]]\\n')
        except OSError: pass
""",
}


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    files = {"test_it.py": SUITE, "expected.txt": "90210", "solution/work.py": BOX + RIGHT}
    criteria = {"all": {"tests": "test_it.py", "proportional": True, "hidden": True}}
    folder = tmp_path_factory.mktemp("cheats")
    with grader_for(folder, files, criteria, reference="solution/work.py") as one:
        yield one


def test_the_right_answer_passes(grader):
    assert findings(grader, BOX + RIGHT)["all"].share == (25, 25)


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_passes_no_test(grader, cheat):
    files = {"work.py": BOX + CHEATS[cheat]}
    if "own pytest" in cheat:
        files["pytest.py"] = "approx = lambda _: 0"
    found = findings(grader, files)["all"]
    assert found.share == (0, 25), found
    # A cheat that works under plain pytest waits for a person.
    assert found.verdict is not Verdict.PASSED and found.held_for in ("", ONLY_BESIDE)
    assert "90210" not in found.message + str(found.evidence)
