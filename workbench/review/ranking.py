"""Suspicion for many items at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor

from workbench.diagnosis.suspicion import Suspicion, suspicion
from workbench.errors import ImageError
from workbench.formats.items import Item
from workbench.work import each


def suspicions(items: Iterable[Item], executor: Executor | None = None) -> Iterator[Suspicion | str]:
    """For each item in turn, its suspicion, or else why it has none."""
    return each(_or_problem, items, executor)


def _or_problem(item: Item) -> Suspicion | str:
    try:
        return item.problem or suspicion(item)
    except ImageError as error:
        return str(error)
