"""This module makes classes and objects that forward each use to those of the other process."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

_OPERATORS = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHERS = """
    eq ne lt le gt ge hash bool repr str format bytes fspath call len length_hint iter next
    reversed contains getitem setitem delitem missing enter exit neg pos abs invert int float
    complex index round trunc floor ceil get set delete set_name array await aiter anext aenter
    aexit
"""
ARITHMETIC = frozenset(
    f"__{side}{name}__" for name in _OPERATORS.split() for side in ("", "r", "i")
)
# The methods that Python looks up on an object's class, and that lead nowhere else.
SPECIAL = ARITHMETIC | {f"__{name}__" for name in _OTHERS.split()}
DESCRIPTOR = frozenset({"__get__", "__set__", "__delete__", "__set_name__"})
# NumPy would follow a pointer in some of these, and pytest would take orders from others.
_NOT_FORWARDED = re.compile(
    r"_?pytest|__(array|pandas|arrow|cuda|dlpack|unittest|test__|tracebackhide|signature__"
    r"|notes__|bases__|mro_entries__|isabstractmethod__)"
)
_IN_EVERY_CLASS = ("__doc__", "__dict__", "__module__")
_ASKED_OF_A_CLASS = (
    "__doc__",
    "__dict__",
    "__init__",
    "__annotations__",
    "__abstractmethods__",
    "__flags__",
)
_KEPT_BY_AN_EXCEPTION = ("__traceback__", "__context__", "__cause__", "__suppress_context__")
_own = type.__getattribute__
# This process's ends of links. A pickle cannot say which one it belongs to, so the last is taken.
links: list[Any] = []


class Mirror(type):
    """`Mirror` is the metaclass of the classes that stand for the other process's classes.

    `_real_` is this process's class of the same name, if it has one.
    """

    def __new__(mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
        """Have the other process make a subclass of its class, which calls our methods back."""
        cell = namespace.pop("__classcell__", None)
        namespace.pop("__classdictcell__", None)
        link = next(link_of(base) for base in bases if type(base) is Mirror)
        subclass = link.ask("subclass", name, bases, tuple(namespace.items()))
        if cell is not None:
            cell.cell_contents = subclass
        return subclass

    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        return link_of(cls).construct(cls, arguments, tuple(keywords.items()))

    def __getattribute__(cls, name: str) -> Any:
        if name in _ASKED_OF_A_CLASS:
            return link_of(cls).class_attribute(cls, _own(cls, "_real_"), name)
        return _own(cls, name)

    def __getattr__(cls, name: str) -> Any:
        return forward_getattr(link_of(cls), cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        link_of(cls).ask("setattr", cls, name, value)

    def __delattr__(cls, name: str) -> None:
        link_of(cls).ask("delattr", cls, name)

    def __dir__(cls) -> Any:
        return link_of(cls).ask("dir", cls)

    def __eq__(cls, other: Any) -> bool:
        return other is cls or (other is not None and other is _own(cls, "_real_"))

    __hash__ = type.__hash__

    def __instancecheck__(cls, value: Any) -> bool:
        return type.__instancecheck__(cls, value) or isinstance(value, _own(cls, "_real_") or ())

    def __iter__(cls) -> Any:
        return link_of(cls).ask("special", None, "__iter__", cls, (), ())

    def __reversed__(cls) -> Any:
        return reversed(list(cls))

    def __getitem__(cls, key: Any) -> Any:
        return link_of(cls).ask("subscript", cls, key)

    def __len__(cls) -> Any:
        return link_of(cls).ask("special", None, "__len__", cls, (), ())

    def __bool__(cls) -> bool:
        return True


def link_of(mirror: type) -> Any:
    return _own(mirror, "_link_")


def is_mirrored(value: Any) -> bool:
    """Return whether `value` is a class or an object of the other process."""
    return type(value) is Mirror or type(type(value)) is Mirror


def is_subclass(kind: Any, wanted: Any) -> bool:
    """Act as `issubclass`, but let a mirror derive from the real classes behind its bases."""
    return issubclass(kind, wanted) or _really_derives(kind, wanted)


def is_instance(value: Any, wanted: Any) -> bool:
    return isinstance(value, wanted) or _really_derives(type(value), wanted)


def _really_derives(kind: Any, wanted: Any) -> bool:
    bases = kind.__mro__ if type(kind) is Mirror else ()
    reals = (_own(base, "__dict__").get("_real_") for base in bases)
    return any(real is not None and issubclass(real, wanted) for real in reals)


def forward_getattr(link: Any, target: Any, name: str) -> Any:
    if name == "__signature__":
        return link.signature_of(target)
    if _NOT_FORWARDED.match(name):
        raise AttributeError(name)
    return link.ask("getattr", target, name)


class _Member:
    """A `_Member` forwards a name that a mirrored class defines, where `super()` can find it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, instance: Any, kind: Any = None) -> Any:
        link, name = link_of(self._owner), self._name
        first = next(base for base in kind.__mro__ if name in _own(base, "__dict__"))
        target = kind if instance is None else instance
        if first is self._owner:
            return link.ask("getattr", target, name)
        return link.ask("member", self._owner, name, target)


def _getattribute(self: Any, name: str) -> Any:
    kind = type(self)
    if name == "__class__":
        return _own(kind, "_real_") or kind
    if name in _IN_EVERY_CLASS:
        raise AttributeError(name)
    return object.__getattribute__(self, name)


def _setattr(self: Any, name: str, value: Any) -> None:
    if name in _KEPT_BY_AN_EXCEPTION:
        getattr(BaseException, name).__set__(self, value)
    else:
        link_of(type(self)).ask("setattr", self, name, value)


def revive(data: bytes) -> Any:
    """Make an object of the student's again. A pickle of its mirror calls this."""
    return links[-1].unpickled(data)


_FORWARDING = {
    "__reduce_ex__": lambda self, _: (revive, (link_of(type(self)).pickled(self),)),
    "__getattribute__": _getattribute,
    "__getattr__": lambda self, name: forward_getattr(link_of(type(self)), self, name),
    "__setattr__": _setattr,
    "__delattr__": lambda self, name: link_of(type(self)).ask("delattr", self, name),
    "__dir__": lambda self: link_of(type(self)).ask("dir", self),
    "__copy__": lambda self: link_of(type(self)).ask("copy", self, False),
    "__deepcopy__": lambda self, _: link_of(type(self)).ask("copy", self, True),
}


def mirror_class(
    link: Any,
    module: str,
    name: str,
    bases: tuple[type, ...],
    members: Iterable[str],
    unset: Iterable[str],
    real: type | None,
) -> type:
    """Make the mirror of one of the other process's classes.

    `unset` are the special methods that the class sets to None.
    """

    def special(method: str) -> Any:
        def forward(target: Any, /, *arguments: Any, **keywords: Any) -> Any:
            return link.special(mirror, method, target, arguments, tuple(keywords.items()))

        return forward

    namespace = {"__hash__": special("__hash__")} if "__eq__" in members else {}
    for member in members:
        if member in SPECIAL or member == "__init__":
            namespace[member] = None if member in unset else special(member)
        elif not (member.startswith("__") or _NOT_FORWARDED.match(member)):
            namespace[member] = _Member()
    namespace.update(_FORWARDING, __module__=module, __qualname__=name, _link_=link, _real_=real)
    mirror = type.__new__(Mirror, name.rpartition(".")[2], bases, namespace)
    return mirror
