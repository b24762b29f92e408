"""See, diagnose and review the boxes and clicks that Claude returns."""

from importlib import import_module
from typing import Any

from workbench.errors import WorkbenchError as WorkbenchError

# Each public name is imported on first use, so that `import workbench` costs next to nothing.
_HOMES = {
    "agents.screen": ["Screen"],
    "asking": ["Job", "ask", "ask_closer"],
    "batch": ["Batch", "load"],
    "claude.preflight": ["preflight"],
    "claude.prepare": ["prepare"],
    "claude.question": ["Question"],
    "geometry.coordinates": ["Boxes", "Points"],
    "geometry.framing": ["Framing"],
    "geometry.models": ["resized_size", "tier_of"],
    "geometry.readings": ["READINGS"],
    "geometry.resize": ["image_tokens", "padded_size"],
    "replaying": ["replay"],
    "result": ["Result", "show"],
    "views.planner": ["plan"],
}
_MODULES = {"history": "agents.history", "samples": "samples"}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

__all__ = ["WorkbenchError", *_HOME_OF, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"workbench.{_MODULES[name]}")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"workbench.{_HOME_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
