"""Limits on input, set above real use. docs/promises.md lists them."""

BODY_BYTES = 16 * 1024 * 1024
TEXT_CHARS = 4_000_000
"""A message, a tool's output, a report or a child's result."""
FACT_CHARS = 4_000
NAME_CHARS = 512
URL_CHARS = 8_192
EVENTS = 1_000
MESSAGES = 2_000
BOOKMARKS = 10_000
TAGS = 100
RESULTS = 1_000
NESTING = 64
EPISODE_CHARS = 2_000
"""A longer message is stored as several episodes."""
FILE_BYTES = 100_000_000
"""A file of bookmarks."""
NOTE_BYTES = 4_000_000
"""One file of a workspace."""
TRANSCRIPT_BYTES = 500_000_000
ARCHIVE_BYTES = 2_000_000_000
"""The conversations in a ZIP export, unpacked."""
FOLDER_FILES = 50_000
