"""How much code is read. Each limit is checked on sizes, before the content is in memory."""

LARGEST_FILE = 5_000_000
LARGEST_NOTEBOOK = 100_000_000  # with its outputs. Its code is held to the limit above.
MOST_SOURCE_FILES = 100_000
MOST_SOURCE_BYTES = 1_000_000_000
MOST_FOLDER_ENTRIES = 1_000_000

LARGEST_FETCH = 2_000_000_000
LARGEST_UNPACKED = 2_000_000_000
MOST_ARCHIVE_ENTRIES = 300_000
# Code compresses to about a fifth. An archive that unpacks past both of these is taken for a bomb.
HIGHEST_COMPRESSION_RATIO = 100
SMALL_ARCHIVE = 50_000_000


def format_size(size: int) -> str:
    return f"{size / 1e9:.3g} GB" if size >= 999_500_000 else f"{size / 1e6:.3g} MB"
