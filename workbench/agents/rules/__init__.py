"""The audit's rules, one module for each kind of fault. Each has `check(run)`, which yields findings."""
