"""This module lets Python's own `turtle` run with no screen and no Tk.

The real module does all the geometry, and so `undo`, `clone` and `circle` work as they do at home.
Only the canvas under it is ours: it keeps a list of what is drawn on it.
"""

from __future__ import annotations

import builtins
import sys
from collections import deque
from collections.abc import Callable
from itertools import count
from types import ModuleType, SimpleNamespace
from typing import Any

from .hooks import import_through
from .packing import series, short_text

_SCREEN_WIDTH, _SCREEN_HEIGHT = 1920, 1080
_WIDTH_OF_A_LETTER = 6
# An animation that sets its timer again and again would never end.
_MOST_TIMERS = 2000
_WHITE = ("white", "#ffffff", "#fff")

_timers: deque[Callable[[], object]] = deque()


def _nothing(*arguments: Any, **options: Any) -> None:
    return None


class _Widget:
    """A `_Widget` stands for any part of Tk, and ignores what it is asked to do."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._options = options

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self if name in ("tk", "master") else _nothing

    def winfo_toplevel(self) -> _Widget:
        return self

    def winfo_screenwidth(self) -> int:
        return _SCREEN_WIDTH

    def winfo_screenheight(self) -> int:
        return _SCREEN_HEIGHT

    def mainloop(self) -> None:
        """Run the timers that are set, without waiting for them, and return."""
        for _ in range(_MOST_TIMERS):
            if not _timers:
                break
            _timers.popleft()()
        _timers.clear()


class _Canvas(_Widget):
    """A `_Canvas` keeps each line, polygon and text by its number, the topmost last."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(**options)
        self.items: dict[int, dict[str, Any]] = {}
        self._numbers = count(1)

    def _create(self, kind: str, coordinates: tuple[Any, ...], options: dict[str, Any]) -> int:
        number = next(self._numbers)
        self.items[number] = {"type": kind, **options}
        self.coords(number, *coordinates)
        return number

    def create_line(self, *coordinates: Any, **options: Any) -> int:
        return self._create("line", coordinates, options)

    def create_polygon(self, *coordinates: Any, **options: Any) -> int:
        return self._create("polygon", coordinates, options)

    def create_text(self, *coordinates: Any, **options: Any) -> int:
        return self._create("text", coordinates, options)

    def create_image(self, *coordinates: Any, **options: Any) -> int:
        return self._create("image", coordinates, options)

    def coords(self, number: int, *coordinates: Any) -> list[float]:
        item = self.items.get(number, {})
        if coordinates:
            item["at"] = list(coordinates[0] if len(coordinates) == 1 else coordinates)
        return list(item.get("at", ()))

    def itemconfigure(self, number: int, **options: Any) -> None:
        self.items.get(number, {}).update(options)

    itemconfig = itemconfigure

    def tag_raise(self, number: int) -> None:
        if number in self.items:
            self.items[number] = self.items.pop(number)

    def delete(self, number: Any) -> None:
        if number == "all":
            self.items.clear()
        self.items.pop(number, None)

    def type(self, number: int) -> str | None:
        return self.items.get(number, {}).get("type")

    def find_all(self) -> list[int]:
        return list(self.items)

    def bbox(self, number: int) -> tuple[float, ...]:
        x, y = self.items[number]["at"]
        return x, y, x + _WIDTH_OF_A_LETTER * len(self.items[number]["text"]), y

    def config(self, **options: Any) -> None:
        self._options.update((name, value) for name, value in options.items() if value is not None)

    def cget(self, name: str) -> Any:
        return self._options.get(name)

    def winfo_width(self) -> int:
        return _SCREEN_WIDTH // 2

    def winfo_height(self) -> int:
        return _SCREEN_HEIGHT * 3 // 4

    def after(self, milliseconds: int, function: Callable[[], object] | None = None) -> None:
        if function:
            _timers.append(function)

    def after_idle(self, function: Callable[[], object]) -> None:
        _timers.append(function)


def _ask_for_text(title: str, prompt: str, **options: Any) -> str:
    return builtins.input(prompt)


def _ask_for_number(title: str, prompt: str, initialvalue: Any = None, **options: Any) -> Any:
    typed = builtins.input(prompt)
    return float(typed) if typed.strip() else initialvalue


def take_away_the_screen() -> None:
    """Make every later `import turtle` give a turtle that draws on our canvas."""
    import_through("turtle", _import_without_tk)


def _import_without_tk(module: ModuleType, run: Callable[[ModuleType], None]) -> None:
    tk = ModuleType("tkinter")
    vars(tk).update(
        dict.fromkeys(("Tk", "Frame", "Scrollbar", "PhotoImage"), _Widget),
        Canvas=_Canvas,
        TclError=type("TclError", (Exception,), {}),
        simpledialog=SimpleNamespace(askstring=_ask_for_text, askfloat=_ask_for_number),
        ROUND="round",
        SUNKEN="sunken",
        HORIZONTAL="horizontal",
    )
    real = sys.modules.get("tkinter")
    sys.modules["tkinter"] = tk
    try:
        run(module)
    finally:
        del sys.modules["tkinter"]
        if real:
            sys.modules["tkinter"] = real
    turtle: Any = module
    # Nobody watches, so nothing is animated; and closing the window must not lose the drawing.
    turtle.TurtleScreen._tracing = property(lambda screen: 0, _nothing)
    turtle._Screen._destroy = _nothing


class TurtleWatcher:
    """A `TurtleWatcher` reads the screen after a step, and gives each case a clean one."""

    def __init__(self) -> None:
        self._as_loaded: list[tuple[Any, Any, Any, dict[str, Any]]] | None = None
        self._background = "white"
        self._reported: dict[str, Any] | None = None

    def start_afresh(self) -> None:
        """Wipe the ink, and put the program's own turtles back where loading it left them."""
        screen = _screen()
        if self._as_loaded is None:
            turtles = screen.turtles() if screen else []
            self._as_loaded = [
                (turtle, turtle._position, turtle._orient, turtle.pen()) for turtle in turtles
            ]
            self._background = screen.cv.cget("bg") if screen else self._background
        self._reported = None
        if screen is None:
            return
        screen.cv.delete("all")
        screen.cv.config(bg=self._background)
        for turtle in screen.turtles():
            turtle.reset()
        for turtle, position, orientation, pen in self._as_loaded:
            turtle._position, turtle._orient = position, orientation
            turtle.pen(pen)
            turtle.clear()

    def new_panels(self) -> list[dict[str, Any]]:
        """Return the whole drawing, if it has changed since it was last returned."""
        screen = _screen()
        if screen is None:
            return []
        panel = _read_screen(screen)
        changed, self._reported = panel != self._reported, panel
        return [panel] if changed and panel["series"] else []


def _screen() -> Any:
    return getattr(getattr(sys.modules.get("turtle"), "Turtle", None), "_screen", None)


def _read_screen(screen: Any) -> dict[str, Any]:
    stamps = set()
    for turtle in screen.turtles():
        # With no animation, the stroke that a turtle is on has not reached the canvas yet.
        turtle._update_data()
        stamps.update(turtle.stampItems)
    canvas = screen.cv._canvas
    background = _colour(canvas.cget("bg"))
    drawn: list[dict[str, Any]] = []
    for number, item in canvas.items.items():
        colour = _colour(item.get("fill"))
        if not colour:
            continue
        xs, ys = item["at"][::2], [-y for y in item["at"][1::2]]
        if item["type"] == "text":
            if text := short_text(item["text"]):
                drawn.append(series("text", xs, ys, colour=colour, words=[text]))
        elif item["type"] == "line":
            drawn.append(series("stroke", xs, ys, colour=colour, width=float(item["width"])))
        else:
            drawn.append(series("stamp" if number in stamps else "fill", xs, ys, colour=colour))
    # Some move with a pen of the paper's colour instead of lifting it. Over a fill, that shows.
    visible = [shape for shape in drawn if shape["colour"] != background]
    if visible and not any(shape["kind"] == "fill" for shape in visible):
        drawn = visible
    return {"turtle": True, "background": background, "series": drawn}


def _colour(name: object) -> str:
    colour = str(name or "").lower().replace(" ", "")
    return "white" if colour in _WHITE else short_text(colour)
