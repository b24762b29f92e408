"""From a model id, in any platform's spelling, to its resolution tier and its other facts."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from workbench.errors import ModelError
from workbench.geometry.facts import facts
from workbench.geometry.resize import Tier
from workbench.geometry.spaces import Size

# One or two digits, so that a date such as 20250514 is never taken for a minor version.
_VERSION = r"(?P<major>\d{1,2})(?!\d)(?:[-.](?P<minor>\d{1,2})(?![\da-z]))?"
_SPELLINGS = (
    re.compile(rf"claude-(?P<family>[a-z]+)-{_VERSION}"),
    re.compile(rf"claude-{_VERSION}-(?P<family>[a-z]+)"),
)
NAME_THE_TIER = 'name the tier as the model: "standard" (before Claude 4.7) or "high" (4.7 and later)'


def _identify(model: str) -> tuple[str, tuple[int, int] | None]:
    """The model's key in the facts file, and its version if the id has one."""
    text = re.sub(r"[\s_]+", "-", model.strip().lower())
    for spelling in _SPELLINGS:
        if found := spelling.search(text):
            version = int(found["major"]), int(found["minor"] or 0)
            return f"{found['family']}-{version[0]}-{version[1]}", version
    return text.rpartition("claude-")[2], None


def model_facts(model: str) -> dict[str, Any]:
    """The model's row in the facts file: prices, cache minimum and so on. Empty if it has none."""
    row: dict[str, Any] = facts()["models"].get(_identify(model)[0], {})
    return row


def has_short_context(model: str | None) -> bool:
    """Whether the model is known to have a 200k context, which also lowers its limit on images."""
    version = _identify(model or "")[1]
    return model == "standard" or (
        version is not None and list(version) < facts()["api"]["long_context_from"]
    )


def tier_of(model: str | Tier) -> Tier:
    """The tier of a model id, or the tier named "standard" or "high"."""
    if isinstance(model, Tier):
        return model
    if not isinstance(model, str):
        raise ModelError(f"the model must be a model id, not {model!r:.80}; or {NAME_THE_TIER}")
    return _tier_of(model)


@lru_cache(maxsize=256)
def _tier_of(model: str) -> Tier:
    key, version = _identify(model)
    name = model_facts(model).get("tier", key)
    if name in facts()["tiers"]:
        return Tier.named(name)
    if version is None:
        raise ModelError(f"cannot tell the resolution tier of the model {model!r:.80}; {NAME_THE_TIER}")
    return Tier.named("high" if list(version) >= facts()["resize"]["high_tier_from"] else "standard")


def known_tier(model: str | None) -> Tier | None:
    """The model's tier, or None if there is no model or it cannot be placed."""
    try:
        return tier_of(model) if model else None
    except ModelError:
        return None


def model_or(named: str | None, fallback: str | None) -> str | None:
    """The model that some input names. `fallback` serves if it names none that can be placed."""
    if named is None or fallback is None:
        return named or fallback
    return named if known_tier(named) else fallback


def tier_for(size: Size, model: str | Tier | None) -> Tier:
    """The model's tier. Without a model, any tier, provided that both treat `size` alike."""
    if model is not None:
        return tier_of(model)
    standard = Tier.named("standard")
    small, large = standard.resize(size), standard.other.resize(size)
    if small != large:
        raise ModelError(
            f"the model is needed: Claude sees a {size} image as {small} on the standard tier and as "
            f"{large} on the high tier. Give a model id, or {NAME_THE_TIER}"
        )
    return standard


def resized_size(size: tuple[int, int], model: str | None = None) -> Size:
    """The size at which `model` sees an image, which is the space of its answers.

    >>> resized_size((1075, 1520), "claude-haiku-4-5")
    (924, 1307)
    """
    checked = Size.of(size)
    return tier_for(checked, model).resize(checked)
