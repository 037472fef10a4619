"""How much one submission may hold. `docs/course-sites.md` states the same figures."""

MEGABYTE = 2**20

FILE_BYTES = 250 * MEGABYTE
# An archive counts twice: as a file, and as what is unpacked from it.
TOTAL_BYTES = 500 * MEGABYTE
ENTRIES = 10_000
# Clutter counts here too, and a zipped virtual environment has tens of thousands of files.
ZIP_ENTRIES = 100_000
FOLDER_DEPTH = 40
ZIP_DEPTH = 5


class Refused(Exception):
    """A submission cannot be read. The message gives its author the cause and the remedy."""
