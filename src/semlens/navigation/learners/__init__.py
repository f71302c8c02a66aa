"""Agents that learn by reinforcement: the talk's four and their baselines, one a file, over shared parts."""
