"""What the operator wants to be true, and how a tree differs from it. Snapshot in, plan out."""
