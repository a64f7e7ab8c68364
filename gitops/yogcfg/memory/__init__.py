"""What a workspace knows: handoffs, claims, and the bank of approved values."""
