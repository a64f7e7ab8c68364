"""Turn the text of each format into nodes that know their place in it."""
