"""Keep a loop's screenshot history small and its prompt cache warm. Every function is pure.

request = {"model": model, "tools": tools, "messages": history.prune(messages, model=model)}
client.messages.create(**history.mark(request), max_tokens=4096)
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from workbench.checks import whole_number
from workbench.errors import InputError
from workbench.facts.limits import Limits, Load
from workbench.facts.models import binds_thinking
from workbench.facts.table import facts
from workbench.geometry.resize import image_tokens
from workbench.geometry.tiers import resized_size, tier_of
from workbench.io.transcripts.blocks import as_dict, as_list, as_text, inline_image
from workbench.io.transcripts.form import PLACEHOLDER

__all__ = ["clearing", "dropping", "mark", "prune"]

KEEP = 3
"""Screenshots that a prune leaves."""
EVERY = 25
"""Turns from one prune to the next."""
CALLS = 3
"""Tool calls that lead to one screenshot, such as a click, some typing and the screenshot."""

_TEXT_SHARE = 0.1
"""Of a request's bytes, the part that pruning leaves free for text."""


class Shot(NamedTuple):
    """An image in the history. One that is not `prunable` came from the user."""

    load: Load
    prunable: bool = True
    zoom: bool = False


def prune(
    messages: Iterable[Any], *, model: str, keep: int = KEEP, every: int = EVERY, drop_block: bool = False
) -> list[Any]:
    """`messages` with old screenshots replaced by a short text, a batch at a time.

    On each `every`-th turn, and sooner if the request would break an image limit, all but the last
    `keep` go. In between, nothing that was sent before changes. Call it before each request, on
    the full history or on its own result. Images from the user stay.

    A model that binds its thinking needs `drop_block=True`, and requests with the settings from `dropping`.
    """
    tier_of(model)
    if binds_thinking(model) and not drop_block:
        raise InputError(
            f"{model} binds its thinking to the messages before it, so a request with an old screenshot "
            "removed is rejected; let the server clear them, with the settings from history.clearing(...); "
            "or give up that thinking, with drop_block=True here and the settings from history.dropping()"
        )
    messages = list(messages)
    *_, count = schedule(_shots(messages), Limits.of(model), keep, every)
    pruned = []
    for message in messages:
        if count and (results := _results(message)):
            content, count = _without_images(results, count)
            message = {**as_dict(message), "content": content}
        pruned.append(message)
    return pruned


def schedule(turns: Iterable[Sequence[Shot]], limits: Limits, keep: int, every: int) -> Iterator[int]:
    """For each request, how many of the oldest screenshots are gone. Turn 0 is the opening message."""
    require_counts(keep=keep, every=every)
    live: deque[Shot] = deque()
    load, gone, text_bytes = Load(), 0, int(limits.request_bytes * _TEXT_SHARE)
    for number, shots in enumerate(turns):
        for shot in shots:
            load = load.plus(shot.load)
        new = [shot for shot in shots if shot.prunable]
        live += new
        if number % every == 0 or any(limits.request_breaches(load, text_bytes)):
            # Claude must still see what has just arrived, and the full screenshot that it zooms into.
            since_full = next((n for n, shot in enumerate(reversed(live), 1) if not shot.zoom), 0)
            wanted = max(keep, len(new), since_full)
            while len(live) > wanted or (len(live) > 1 and any(limits.request_breaches(load, text_bytes))):
                load, gone = load.minus(live.popleft().load), gone + 1
        yield gone


def mark(request: Mapping[str, Any], *, ttl: str = "5m") -> dict[str, Any]:
    """`request` with its cache breakpoints placed afresh.

    One goes after the tools and the system prompt, and one on the last result of each of the three
    latest turns. Any that were there are removed, so there are never more than four.
    """
    if ttl not in ("5m", "1h"):
        raise InputError(f'ttl must be "5m" or "1h", not {ttl!r:.40}')
    if not isinstance(request, Mapping) or "messages" not in request:
        raise InputError('give the whole request, as in mark({"tools": tools, "messages": messages})')
    marker = {"cache_control": {"type": "ephemeral"} | ({"ttl": ttl} if ttl == "1h" else {})}
    marked = {name: value for name, value in request.items() if name != "cache_control"}
    if isinstance(system := marked.get("system"), str) and system:
        marked["system"] = [{"type": "text", "text": system}]
    for name in ("tools", "system", "messages"):
        if marked.get(name):
            marked[name] = [_unmarked(entry) for entry in marked[name]]
    if place := _end_of_preamble(marked):
        entries, n = place
        entries[n] = (entries[n].to_dict() if hasattr(entries[n], "to_dict") else entries[n]) | marker
    messages, left = marked["messages"], recent_turns()
    for n in range(len(messages) - 1, -1, -1):
        if left and (content := _results(messages[n])):
            last = max(k for k, block in enumerate(content) if _kind(block) == "tool_result")
            content[last] = as_dict(content[last]) | marker
            messages[n], left = {**as_dict(messages[n]), "content": content}, left - 1
    return marked


def is_deferred(tool: Mapping[str, Any]) -> bool:
    """Whether a tool, or any member of a toolset, is left out of the prompt until it is searched for."""
    configs = [tool, tool.get("default_config"), *as_dict(tool.get("configs")).values()]
    return any(as_dict(config).get("defer_loading") for config in configs)


def _end_of_preamble(request: Mapping[str, Any]) -> tuple[list[Any], int] | None:
    """The list and the index of the last block before the messages that can take a breakpoint."""
    system, tools = request.get("system") or [], request.get("tools") or []
    for n in reversed(range(len(system))):
        if as_dict(system[n]).get("text"):
            return system, n
    for n in reversed(range(len(tools))):
        if not is_deferred(as_dict(tools[n])):
            return tools, n
    return None


def recent_turns() -> int:
    """How many turns carry a breakpoint. The remaining one follows the tools and system prompt."""
    return int(facts()["cache"]["breakpoints"]) - 1


def clearing(
    screenshot: tuple[int, int], *, model: str, keep: int = KEEP, every: int = EVERY, calls: int = CALLS
) -> dict[str, Any]:
    """Arguments for `client.beta.messages.create` that have the server clear old results in batches.

    The server counts tool uses, not screenshots, so `calls` says how many lead to one screenshot.
    `clear_at_least` makes it wait for `every` screenshots, because each clearing breaks the cache.
    """
    require_counts(keep=keep, every=every, calls=calls)
    tokens = image_tokens(resized_size(screenshot, model))
    edit = {
        "type": "clear_tool_uses_20250919",
        "trigger": {"type": "input_tokens", "value": (keep + every) * tokens},
        "keep": {"type": "tool_uses", "value": keep * calls},
        "clear_at_least": {"type": "input_tokens", "value": every * tokens},
    }
    return {"betas": ["context-management-2025-06-27"], "context_management": {"edits": [edit]}}


def dropping() -> dict[str, Any]:
    """Arguments for `client.beta.messages.create` that let a model with bound thinking take a pruned history.

    The API then drops all thinking after the first pruned screenshot. Claude may have to think it again.
    """
    thinking = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    return {"betas": ["thinking-binding-controls-2026-08-01"], "thinking": thinking}


def require_counts(**counts: Any) -> None:
    for name, value in counts.items():
        whole_number(value, name)


def _kind(block: Any) -> Any:
    return block.get("type") if isinstance(block, Mapping) else getattr(block, "type", None)


def _results(message: Any) -> list[Any]:
    """A new list of a message's blocks if it answers tool calls, and otherwise an empty one."""
    content = as_list(as_dict(message).get("content"))
    return content if any(_kind(block) == "tool_result" for block in content) else []


def _shots(messages: list[Any]) -> list[list[Shot]]:
    """The images that each turn added."""
    turns: list[list[Shot]] = [[]]
    zooms: set[str] = set()
    for message in map(as_dict, messages):
        content = [as_dict(block) for block in as_list(message.get("content"))]
        if message.get("role") == "assistant":
            turns.append([])
            named = ((call, as_dict(call.get("input")).get("action") or call.get("name")) for call in content)
            zooms = {as_text(call.get("id")) for call, name in named if name == "zoom"}
        prunable = bool(_results(message))
        for block in content:
            parts = as_list(block.get("content")) if _kind(block) == "tool_result" else [block]
            for n, part in enumerate(part for part in parts if _kind(part) == "image"):
                image = inline_image(as_text(as_dict(as_dict(part).get("source")).get("data")))
                is_zoom = n == 0 and block.get("tool_use_id") in zooms
                turns[-1].append(Shot(Load.of(image.size, image.length), prunable, is_zoom))
    return turns


def _without_images(blocks: list[Any], count: int) -> tuple[list[Any], int]:
    """`blocks` without their first `count` images, and how many are still to be removed."""
    kept = []
    for block in blocks:
        if count and _kind(block) == "image":
            block, count = {"type": "text", "text": PLACEHOLDER}, count - 1
        elif count and _kind(block) == "tool_result" and (inner := as_list(as_dict(block).get("content"))):
            inner, count = _without_images(inner, count)
            block = {**as_dict(block), "content": inner}
        kept.append(block)
    return kept, count


def _unmarked(value: Any) -> Any:
    """A tool, a message or a block without markers. SDK objects carry none, and pass through."""
    if not isinstance(value, Mapping):
        return value
    plain = {name: field for name, field in value.items() if name != "cache_control"}
    if isinstance(plain.get("content"), list | tuple):
        plain["content"] = [_unmarked(block) for block in plain["content"]]
    if isinstance(plain.get("configs"), Mapping):
        plain["configs"] = {name: _unmarked(config) for name, config in _unmarked(plain["configs"]).items()}
    return plain
