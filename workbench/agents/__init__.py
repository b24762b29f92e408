"""Computer use and browser use: scaling for a loop, the audit of a run, and screenshot history."""

from workbench.agents import history as history
