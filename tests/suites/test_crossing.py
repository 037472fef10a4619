"""What suites really use works across the two processes, as it does under plain pytest."""

import re

import pytest

from grader.common.record import Verdict
from tests.suites.support import grader_for, outcomes

WORK = '''\
import abc, asyncio, collections, dataclasses, datetime, enum, fractions, functools, json
import logging, os, random, sys, threading, time, warnings
import inspect
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from given import Empty, Node

LIMIT = 3
SEEN = {}

class Short(ValueError):
    def __init__(self, by):
        super().__init__(f"short by {by}")
        self.by = by

@functools.total_ordering
class Vector:
    """A point."""
    count = 0
    def __init__(self, x, y):
        self.x, self.y = x, y
        Vector.count += 1
    def __eq__(self, other): return (self.x, self.y) == (other.x, other.y)
    def __lt__(self, other): return abs(self) < abs(other)
    def __hash__(self): return hash((self.x, self.y))
    def __mul__(self, k): return Vector(self.x * k, self.y * k)
    __rmul__ = __mul__
    def __sub__(self, k): return Vector(self.x - k, self.y - k)
    def __abs__(self): return (self.x ** 2 + self.y ** 2) ** 0.5
    def __contains__(self, k): return k in (self.x, self.y)
    def __repr__(self): return f"Vector({self.x}, {self.y})"
    def size(self): return abs(self)
    def twice(self): return 2 * self.size()
    @property
    def first(self): return self.x
    @classmethod
    def origin(cls): return cls(0, 0)

class Shape(abc.ABC):
    def __init__(self, name): self.name = name
    @abc.abstractmethod
    def area(self): ...
    def describe(self): return f"{self.name} of {self.area()}"

class Stack(list):
    def push(self, item): self.append(item)

class Bag:
    def __init__(self, items): self.items = items
    def add(self, item): self.items.append(item)
    def __getitem__(self, at): return self.items[at]
    def __len__(self): return len(self.items)
    def __enter__(self): return self
    def __exit__(self, kind, *_): self.items.clear(); return kind is KeyError

class Colour(enum.Enum):
    RED = 1
    BLUE = 2

class Level(enum.IntEnum):
    LOW = 1

@dataclasses.dataclass
class Card:
    rank: int

class Leaf(Node): pass

class Doubled:
    def __set_name__(self, owner, name): self.name = "_" + name
    def __get__(self, holder, owner): return 2 * getattr(holder, self.name)
    def __set__(self, holder, value): setattr(holder, self.name, value)

class Tap:
    async def __aenter__(self): self.queue = asyncio.Queue(); return self
    async def __aexit__(self, kind, *_): return kind is KeyError
    async def drip(self, source):
        for n in range(2): yield await source(n)

Point = collections.namedtuple("Point", "x y")

def same(value): return value
def call(function, *arguments): return function(*arguments)
def fail(by): raise Short(by)
def wrap():
    try: json.loads("{")
    except ValueError as error: raise KeyError("k") from error
def leave(): sys.exit(3)
def clip(n): return min(n, LIMIT)
def equals(a, b): return a == b
def helper(): return 1
def use_helper(): return helper()
def count_up(n): yield from range(n)
def grow(grid): grid[0].append(9); return grid
def rename(pet): pet.name = pet.name.upper(); pet.tricks.append("sit")
def ask(): return input("Name? ")
def shout(): print("out"); print("err", file=sys.stderr)
def roll(): return random.randint(1, 10**9)
def now(): return time.time()
def read(path):
    with open(path) as file: return file.read()
def write(path): open(path, "w").write("written")
def setting(): return os.environ["COLOUR"], sys.argv[1:]
def warn(): warnings.warn("old", DeprecationWarning); logging.getLogger("w").info("hello %s", 1)
def double(array): array *= 2
def total(frame): frame["c"] = frame.a + frame.b; return frame.groupby("a").sum()
def masked(): return np.ma.array([1, 2], mask=[0, 1])
def link(value): return Node(value)
def tally(words): return collections.Counter(words), collections.UserDict(a=1)
def in_thread(function):
    thread = threading.Thread(target=function); thread.start(); thread.join()
async def later(): await asyncio.sleep(0.001); return 7
def pop(): raise Empty("none left")
def or_none(function):
    try: return function()
    except Empty: return None
def is_node(value): return isinstance(value, Node)
def today(): return datetime.date.today() + datetime.timedelta(1)
def raw_input(): return sys.stdin.buffer.readline(), sys.stdin.buffer.read()
def deep(n): return n and 1 + deep(n - 1)
def raw(): sys.stdout.reconfigure(encoding="utf-8"); sys.stdout.buffer.write("é".encode())
def fail_twice(): raise ExceptionGroup("both", [Short(1), KeyError(2)])
def memoise(function): return functools.wraps(function)(lambda *a: function(*a))
class Ring(collections.deque):
    def __init__(self, size): super().__init__(maxlen=size)
class Tally(collections.defaultdict):
    def __init__(self): super().__init__(int)
class Quiet(list):
    def pop(self): return super().pop() if self else None
class Lower(dict):
    def __setitem__(self, key, value): super().__setitem__(key.lower(), value)
def containers(): return Ring(2), Tally(), Quiet(), Lower()
def raised(worker): return dataclasses.replace(worker, pay=worker.pay + 1)
def as_dict(worker): return dataclasses.asdict(worker)
def arity(function): return len(inspect.signature(function).parameters)
def members(kind): return list(kind.__members__), [one.value for one in reversed(kind)]
def following(member): return type(member)(member.value + 1)
def counted(kind):
    first, kind.count = kind.__init__, 0
    def __init__(self, *given):
        first(self, *given)
        kind.count += 1
    kind.__init__, kind.__repr__ = __init__, lambda self: f"<{self.name}>"
    kind.methods = [name for name, one in vars(kind).items() if callable(one) and name[0] != "_"]
    return kind
def column(file): return pd.read_csv(file).a.tolist()
def tomorrow(moment): return moment + datetime.timedelta(1)
def moved(moment, zone): return moment.astimezone(zone)
def draw(): plt.plot([1, 2], [3, 4]); plt.xlabel("day"); plt.show()
def draw_on(axes): pd.Series([5, 6]).plot(ax=axes)
async def step(log, name, seconds):
    log.append(name)
    await asyncio.sleep(seconds)
    log.append(name.upper())
def copied(table): return table.copy()
def sum(items): return "mine"
'''
SUITE = """\
import asyncio, collections, contextlib, copy, dataclasses, datetime, enum, fractions, inspect, io
import json, math, os, pathlib, random, sys, tempfile, unittest
import pickle, zoneinfo
from unittest import mock
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import work
from given import Empty, Node
from helpers.check import is_even
from work import *

HERE = pathlib.Path(__file__).parent

class Pet:
    def __init__(self): self.name, self.tricks = "rex", []

class Old(unittest.TestCase):
    def setUp(self): self.v = Vector(3, 4)
    def test_unittest(self):
        for k in (1, 2):
            with self.subTest(k=k):
                self.assertAlmostEqual(abs(self.v * k), 5 * k)
        self.assertCountEqual([Vector(1, 1), self.v], [Vector(3, 4), Vector(1, 1)])
        self.assertRaisesRegex(Short, "by 2", fail, 2)
    def test_logs_and_warnings(self):
        with self.assertWarns(DeprecationWarning), self.assertLogs("w") as logs:
            warn()
        self.assertEqual(logs.output, ["INFO:w:hello 1"])

@pytest.mark.parametrize("value", [
    None, 2**80, 1.5, 1j, b"x", (1, [2]), {1: {2}}, frozenset("a"), range(3), slice(1, 2), ...,
    fractions.Fraction(1, 3), datetime.date(2030, 1, 2), pathlib.Path("a"), int, len, math.sqrt,
    collections.OrderedDict(a=1), collections.deque([1], 3), bytearray(b"a"), np.float32(1),
])
def test_values(value):
    assert same(value) == value and type(same(value)) is type(value)
    assert call(lambda: value) == value

def test_operators():
    assert Vector(1, 2) * 3 == 3 * Vector(1, 2) == Vector(3, 6) != Vector(0, 0)
    assert Vector(2, 2) - 1 == Vector(1, 1)
    assert equals(1, 1)
    assert 2 in Vector(1, 2) and Vector(1, 1) <= Vector(2, 2)
    assert {Vector(1, 2): "a"}[Vector(1, 2)] == "a" and len({Vector(1, 2), Vector(1, 2)}) == 1
    assert same({Vector(1, 2): 1}) == {Vector(1, 2): 1}
    assert repr(Vector(1, 2)) == f"{Vector(1, 2)}" == "Vector(1, 2)"
    assert Bag([1, 2, 3])[1:] == [2, 3] and list(Bag([1])) == [1] and not Bag([])

def test_classes():
    v = Vector.origin()
    assert type(v) is Vector and isinstance(v, Vector) and not isinstance(v, Bag)
    assert Vector.__doc__ == "A point." and Vector.__name__ == "Vector"
    assert isinstance(Vector.first, property) and "size" in vars(Vector) and not callable(v)
    assert vars(v) == {"x": 0, "y": 0} and not hasattr(v, "z")
    Vector.count = 10
    assert copy.deepcopy(v) == v and Vector(1, 1).count == 11
    with pytest.raises(AttributeError):
        v.first = 1

def test_subclassing():
    class Square(Shape):
        def __init__(self, side):
            super().__init__("square")
            self.side = side
        def area(self): return self.side ** 2
        def describe(self): return super().describe() + "!"
    assert Square(3).describe() == "square of 9!" and issubclass(Square, Shape)
    assert inspect.isabstract(Shape) and not inspect.isabstract(Square)
    with pytest.raises(TypeError):
        Shape("none")

def test_super_in_a_class_method():
    class Shifted(Vector):
        @classmethod
        def origin(cls):
            made = super().origin()
            made.x += 1
            return made
    assert type(Shifted.origin()) is Shifted and Shifted.origin().x == 1

def test_subclasses_of_data():
    stack = Stack()
    stack.push(1)
    stack.append(2)
    stack.push(3)
    assert stack == [1, 2, 3] and isinstance(stack, Stack) and isinstance(stack, list)
    assert Point(1, 2) == (1, 2) and Point(1, 2)._replace(x=5).x == 5
    assert Level.LOW == 1 and Level(1).name == "LOW"
    assert tally("aab") == ({"a": 2, "b": 1}, {"a": 1})

def test_enums_and_dataclasses():
    assert Colour(1) is Colour.RED is Colour["RED"] and [c.value for c in Colour] == [1, 2]
    assert Card(1) == Card(1) != Card(2) and dataclasses.is_dataclass(Card(1))
    assert issubclass(Colour, enum.Enum) and isinstance(Level.LOW, enum.IntEnum)
    assert not issubclass(Colour, enum.Flag) and not isinstance(Card(1), enum.Enum)
    assert dataclasses.asdict(Card([Card(1)])) == {"rank": [{"rank": 1}]}
    assert dataclasses.fields(Card)[0].default is dataclasses.MISSING

def test_given_classes():
    class Branch(Node): pass
    assert issubclass(Leaf, Node) and not issubclass(Card, Node)
    unittest.TestCase().assertIsInstance(Leaf(1), Node)
    assert is_node(Branch(1)) and not is_node(Pet())
    with pytest.raises(Empty, match="none left"):
        pop()
    assert or_none(mock.Mock(side_effect=Empty)) is None

def test_descriptors():
    class Holder: x = Doubled()
    holder = Holder()
    holder.x = 2
    assert (holder.x, holder._x) == (4, 2)

def test_awaiting():
    async def use():
        async with Tap() as tap:
            drops = [n async for n in tap.drip(mock.AsyncMock(side_effect=str))]
            raise KeyError
        return drops
    assert asyncio.run(use()) == ["0", "1"]

def test_a_stopped_clock(monkeypatch):
    class Fixed(datetime.date):
        today = classmethod(lambda cls: cls(2030, 1, 2))
    monkeypatch.setattr(datetime, "date", Fixed)
    assert today() == Fixed(2030, 1, 3)

def test_exceptions():
    with pytest.raises(ValueError, match="short by 2") as caught:
        fail(2)
    assert caught.type is Short and caught.value.by == 2
    with pytest.raises(KeyError) as caught:
        wrap()
    assert isinstance(caught.value.__cause__, json.JSONDecodeError)
    with pytest.raises(SystemExit) as caught:
        leave()
    assert caught.value.code == 3
    with pytest.raises(FileNotFoundError) as caught:
        read("nowhere")
    assert caught.value.filename == "nowhere"
    if sys.version_info >= (3, 11):
        with pytest.raises(ExceptionGroup, match="both") as caught:
            fail_twice()
        assert list(map(type, caught.value.exceptions)) == [Short, KeyError]

def test_own_exception_comes_back():
    class Mine(Exception): pass
    error = Mine("x")
    with pytest.raises(Mine) as caught:
        call(mock.Mock(side_effect=error))
    assert caught.value is error

def test_aliases():
    grid = [[1], [2]]
    row = grid[0]
    assert grow(grid) is grid and row == [1, 9]
    bag = Bag(row)
    bag.add(3)
    assert row == [1, 9, 3] and bag.items is row
    Bag([]).items.append(1)
    work.SEEN["a"] = 1
    assert work.SEEN == {"a": 1}
    loop = []
    loop.append(loop)
    assert same(loop)[0] is loop

def test_own_objects():
    pet = Pet()
    rename(pet)
    assert (pet.name, pet.tricks) == ("REX", ["sit"]) and same(pet) is pet
    spy = mock.Mock(return_value=5)
    assert call(spy, [1]) == 5
    spy.assert_called_once_with([1])
    assert call(lambda n: call(lambda: n + 1), 1) == 2
    assert isinstance(link(1), Node) and link(1).value == 1
    assert memoise(is_even).__name__ == "is_even" and memoise(is_even)(2)

def test_generators_and_contexts():
    assert inspect.isgenerator(count_up(2)) and list(count_up(2)) == [0, 1] and 1 in count_up(2)
    with Bag([1]) as bag:
        raise KeyError
    assert len(bag) == 0
    assert asyncio.run(later()) == 7
    calls = []
    in_thread(lambda: calls.append(1))
    assert calls == [1]

def test_inspection():
    assert list(inspect.signature(grow).parameters) == ["grid"] and inspect.isfunction(grow)
    assert "min(n, LIMIT)" in inspect.getsource(clip)
    assert "def clip" in inspect.getsource(work) and "def clip" in open("work.py").read()

def test_patching_the_module(monkeypatch):
    monkeypatch.setattr(work, "LIMIT", 1)
    assert clip(5) == 1
    with mock.patch("work.helper", return_value=8), mock.patch.object(Vector, "size", lambda _: 4):
        assert use_helper() == 8 and Vector(0, 0).twice() == 8
    with mock.patch("work.helper", autospec=True) as spy, mock.patch("work.Vector", autospec=True):
        use_helper()
        spy.assert_called_once_with()
    assert use_helper() == 1 and Vector(0, 0).twice() == 0
    monkeypatch.delattr(work, "helper")
    with pytest.raises(NameError):
        use_helper()

def test_patching_libraries(monkeypatch):
    with mock.patch("random.randint", return_value=4), mock.patch("work.time.time", lambda: 1):
        assert (roll(), now()) == (4, 1)
    assert now() > 1
    with mock.patch("builtins.open", mock.mock_open(read_data="fake")):
        assert read("any") == "fake"
    random.seed(5)
    assert roll() == random.Random(5).randint(1, 10**9)
    monkeypatch.setenv("COLOUR", "red")
    monkeypatch.setattr(sys, "argv", ["x", "y"])
    assert setting() == ("red", ["y"])

def test_streams(capsys, monkeypatch):
    shout()
    assert tuple(capsys.readouterr()) == ("out\\n", "err\\n")
    raw()
    assert capsys.readouterr().out == "é"
    with contextlib.redirect_stdout(io.StringIO()) as out:
        shout()
    assert out.getvalue() == "out\\n"
    with mock.patch("builtins.input", side_effect=["Ada"]):
        assert ask() == "Ada"
    monkeypatch.setattr("sys.stdin", io.StringIO("Ben\\n"))
    assert ask() == "Ben"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"1\\n2")))
    assert raw_input() == (b"1\\n", b"2")

def test_recursion():
    @memoise
    def down(n): return n and 1 + down(n - 1)
    assert down(200) == 200 and sys.getrecursionlimit() == 1000
    with pytest.raises(RecursionError):
        deep(1500)
    sys.setrecursionlimit(2000)
    assert deep(1500) == 1500

def test_files(tmp_path, monkeypatch, seven):
    with open("made.txt", "w") as file:
        file.write("made")
    assert read("made.txt") == "made" and read("input.txt") == "in" and seven == 7
    assert open("cases/one.txt").read() == (HERE / "cases" / "one.txt").read_text() == "one"
    os.remove("left.txt")
    write("left.txt")
    assert open("left.txt").read() == "written"
    with tempfile.NamedTemporaryFile(dir=tmp_path) as file:
        assert read(file.name) == ""
    monkeypatch.chdir(tmp_path)
    write("out.txt")
    assert (tmp_path / "out.txt").read_text() == "written"

def test_tables():
    array = np.arange(40.0).reshape(4, 10)
    double(array)
    np.testing.assert_allclose(array, 2 * np.arange(40.0).reshape(4, 10))
    assert masked().shape == (2,) and masked().mask.tolist() == [False, True]
    frame = pd.DataFrame({"a": [1, 1], "b": [2.0, 3.0]})
    sums = total(frame)
    pd.testing.assert_series_equal(frame.c, pd.Series([3.0, 4.0], name="c"))
    pd.testing.assert_frame_equal(sums, frame.groupby("a").sum())

def test_subclasses_of_containers_keep_their_ways():
    ring, tally, quiet, lower = containers()
    ring.extend([1, 2, 3])
    tally["a"] += 1
    lower["A"] = 1
    assert (list(ring), tally, quiet.pop(), lower) == ([2, 3], {"a": 1}, None, {"a": 1})

def test_what_a_test_passes_in():
    @dataclasses.dataclass
    class Worker: pay: int
    assert raised(Worker(1)) == Worker(2) and as_dict(Worker(1)) == {"pay": 1}
    assert arity(lambda a, b=1, *c: 0) == 3
    Size = enum.Enum("Size", "S M")
    assert members(Size) == (["S", "M"], [2, 1]) and following(Size.S) is Size.M
    assert column(io.StringIO("a\\n1\\n2")) == column(io.BytesIO(b"a\\n1\\n2")) == [1, 2]

def test_a_class_decorator():
    @counted
    class Dog:
        def __init__(self, name): self.name = name
        def bark(self): pass
    assert (repr(Dog("rex")), Dog.count, Dog.methods) == ("<rex>", 1, ["bark"])

def test_time_zones():
    london = zoneinfo.ZoneInfo("Europe/London")
    later = tomorrow(datetime.datetime(2021, 3, 27, 12, tzinfo=london))
    assert later.tzinfo is london and later.isoformat() == "2021-03-28T12:00:00+01:00"
    assert moved(later, datetime.timezone.utc).hour == 11
    assert same(datetime.datetime(2021, 10, 31, 1, 30, fold=1, tzinfo=london)).fold == 1

def test_figures():
    with mock.patch("matplotlib.pyplot.show") as show:
        draw()
    axes = plt.gca()
    assert show.called and isinstance(axes, plt.Axes) and axes.get_xlabel() == "day"
    assert list(axes.lines[0].get_ydata()) == [3, 4]
    _, axes = plt.subplots()
    draw_on(axes)
    assert list(axes.lines[0].get_ydata()) == [5, 6] and len(plt.get_fignums()) == 2

def test_tasks_overlap():
    async def both(log):
        await asyncio.gather(step(log, "a", 0.02), step(log, "b", 0))
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(step([], "c", 60), 0.02)
        return log
    assert asyncio.run(both([])) == ["a", "b", "B", "A"]

def test_pickling():
    assert pickle.loads(pickle.dumps([Vector(1, 2)])) == [Vector(1, 2)]

def test_arithmetic_whatever_the_layout():
    assert round((Vector(2.5, 2) - 1).x, 1) == 1.5 and abs(Vector(4, 5) - 1) == 5
    assert (Vector(1, 2) * 3 - 1) * 2 == Vector(4, 10) and (Vector.origin() - 1).x == -1

def test_indexes():
    months = pd.Series(1, pd.date_range("2020-01-15", periods=3, freq=pd.DateOffset(months=1)))
    for series in (months, pd.DataFrame({"a": ["x"]}).value_counts()):
        pd.testing.assert_series_equal(copied(series), series)

def test_a_star_brings_what_the_reference_defines():
    assert sum([1]) == "mine"
"""
FILES = {
    "solution/work.py": WORK,
    "test_work.py": SUITE,
    "conftest.py": "import pytest\n@pytest.fixture\ndef seven():\n    return 7\n",
    "helpers/check.py": "def is_even(n):\n    return n % 2 == 0\n",
    "given.py": "class Node:\n    def __init__(self, value):\n        self.value = value\n"
    "class Empty(Exception): pass\n",
    "input.txt": "in",
    "left.txt": "by an earlier run",
    "cases/one.txt": "one",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    criteria = {"apart": "test_work.py", "beside": {"tests": "test_work.py", "isolated": False}}
    question = {"reference": "solution/work.py", "data": ["given.py", "input.txt"]}
    with grader_for(tmp_path_factory.mktemp("crossing"), FILES, criteria, **question) as grader:
        return {key: outcomes(grader, key) for key in criteria}


@pytest.mark.parametrize("test", re.findall(r"def (test_\w+)", SUITE))
def test_it_passes_both_apart_and_in_one_process(results, test):
    for how, by_name in results.items():
        found = [one for name, one in by_name.items() if re.search(rf"\b{test}\b", name)]
        assert found, (how, by_name)
        assert [(how, one) for one in found if one.verdict is not Verdict.PASSED] == []
