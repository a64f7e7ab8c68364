"""The bank: what live claims add up to, with the operator's sign-off."""
