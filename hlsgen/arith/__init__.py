"""Floating point, written in the kernel language over bit patterns.

A routine takes a `Format` and the bits of its operands, each in an `i64`. It has no stage cuts:
the scheduler pipelines it like any other code. Masks state ranges, and cost no hardware.
"""
