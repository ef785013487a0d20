"""How a patch takes the place of one of moto's methods."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

Self = TypeVar("Self")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


def replace(owner: type[Self], method: Callable[Concatenate[Self, Arguments], Result]) -> None:
    """Puts `method` in the place of the one with its name, which must exist."""
    getattr(owner, method.__name__)
    setattr(owner, method.__name__, method)
