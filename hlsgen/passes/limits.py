"""How large a design may be. `docs/pipelines.md` states the same figures."""

MAX_EXPANDED_OPERATIONS = 400_000  # in one lane, once each fits in a cycle
MAX_RIVALS = 4096  # accesses to one written array that are compared in pairs
MAX_CONFLICTS = 100_000  # pairs of accesses that need an order
