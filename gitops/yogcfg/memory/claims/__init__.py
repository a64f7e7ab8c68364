"""Claims: what agents state, and what may be answered from it."""
