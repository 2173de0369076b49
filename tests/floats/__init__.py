"""Floating point, against NumPy, exact fractions and mpmath."""
