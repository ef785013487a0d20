"""Replaces moto's methods with patched ones."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

Self = TypeVar("Self")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


def replace(owner: type[Self], method: Callable[Concatenate[Self, Arguments], Result]) -> None:
    """Replaces the method of `owner` that has the same name as `method`, and fails if there is none."""
    getattr(owner, method.__name__)
    setattr(owner, method.__name__, method)
