"""How much a file may hold. Each limit is far above real use, and bounds time and memory."""

MAX_BYTES = 1 << 20
MAX_DEPTH = 100

# The codes of the errors that say that a file is past one of these.
LIMIT_CODES = ("too-large", "too-deep", "alias-expansion")

# Python refuses to print an integer of over 4,300 digits, and is slow long before memory ends.
MAX_DIGITS = 1_000

# These three are for a YAML file of MAX_BYTES. They grow with a caller's larger `max_bytes`.
MAX_NODES = 20_000
MAX_EXPANDED_NODES = 200_000
MAX_EXPANDED_CHARACTERS = 16 << 20
