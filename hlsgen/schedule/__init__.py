"""Delay models and scheduling: turns a program into the plan that `hw` builds."""
