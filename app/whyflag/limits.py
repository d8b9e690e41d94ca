"""The limits that no setting changes. `GET /models` shows them, and docs/operations.md explains them."""

MAX_TEXT_CHARACTERS = 8_000_000
MAX_TOP_K = 100

# Past these, the rest of a text is left unread, and its answer says so.
MAX_TOKENS = 4_000_000
MAX_DISTINCT_WORDS = 250_000
MAX_LAYERS = 50_000
MAX_LAYER_DEPTH = 8
MAX_INDICATORS = 50_000
DECODED_PER_CHARACTER = 4  # a text's own allowance of decoded characters, for each of its own
SPARE_DECODED_CHARACTERS = 500_000  # a further allowance, which the texts of one request share

# Parsed, a value or an element takes up to fifty times its size.
MAX_JSON_VALUES = 2_000_000
MAX_XML_ELEMENTS = 100_000
MAX_XML_NAMESPACE_CHARACTERS = 200  # the parser copies a namespace into the name of every element

MAX_CACHE_ENTRY_BYTES = 1_000_000  # compressed. A text with a larger entry is not cached

# On logs.
MAX_RECORD_CHARACTERS = 50_000_000
MAX_RECORD_DEPTH = 100
MAX_SCRIPTS_PER_RECORD = 100
MAX_UPLOADED_FILES = 4096

# On a zip, with all the archives inside it.
MAX_ARCHIVE_FILES = 20_000
MAX_ARCHIVE_DEPTH = 3
MAX_ARCHIVE_BYTES = 20_000_000_000  # unpacked
UNPACKED_PER_BYTE = 200  # its allowance of unpacked bytes, for each of its own
SPARE_UNPACKED_BYTES = 100_000_000  # a further allowance, since an empty event log packs far better
MAX_REQUEST_UNPACKED_BYTES = 500_000_000  # for all the zip and gzip files of one request

# On working out what a script computes. A step is about one operation.
STEPS_PER_CHARACTER = 8
MAX_STEPS = 1_000_000
MAX_PARSED_NODES = 2_000_000
