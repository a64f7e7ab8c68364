"""Read the call log: who used what, and how a role could be tighter."""
