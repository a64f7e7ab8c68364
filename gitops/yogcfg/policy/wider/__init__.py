"""Decide what a change makes wider. `decision.widenings` is the one way in."""
