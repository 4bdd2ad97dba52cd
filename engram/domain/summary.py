"""What the writer of a summary and its readers agree on."""

ONLY_PROFILE = "The user said who they are or how they want to be answered."


def listed_text(line: str) -> str:
    """What a line of a summary says, without its label."""
    return line.partition(": ")[2]
