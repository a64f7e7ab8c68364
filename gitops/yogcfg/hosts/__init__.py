"""All that is particular to one program that runs agents. The rest asks through `interface`."""
