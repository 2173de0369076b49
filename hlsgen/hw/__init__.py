"""The Amaranth components that a plan is built from."""
