"""Stand-ins for the few names of `typing` that the hooks' modules use: importing it costs a hook a tenth of its time.

A type checker sees the real ones.
"""

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any as Any
    from typing import Literal as Literal
    from typing import NamedTuple as NamedTuple
    from typing import NoReturn as NoReturn
    from typing import TypeVar as TypeVar
else:
    from collections import namedtuple

    class _Fields(type):
        def __new__(cls, name, bases, namespace):
            declared = super().__new__(cls, name, (), namespace)
            if not bases:
                return declared
            fields = list(declared.__annotations__)
            defaults = [namespace[field] for field in fields if field in namespace]
            made = namedtuple(name, fields, defaults=defaults, module=declared.__module__)
            for key, member in namespace.items():
                if key not in fields and not key.startswith("__"):
                    setattr(made, key, member)
            return made

    class NamedTuple(metaclass=_Fields): ...

    Any = NoReturn = object
    Literal = tuple  # It takes any subscript.

    def TypeVar(name):
        return object
