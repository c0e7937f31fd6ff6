"""The limits on what users send. docs/events.md states them."""

MAX_NAME_LENGTH = 32_768  # characters
MAX_LABEL_LENGTH = 1_000  # a visitor, a segment or a query
MAX_WEIGHT = 1e290  # so that the sum of a page's weights stays finite
MAX_LINKS_PER_EVENT = 100_000
MAX_RECORD_BYTES = 900_000  # under the 1 MiB that a broker accepts by default
MAX_BODY_BYTES = 16 * 2**20  # of a request, or of a record in Kafka once it is unpacked
MAX_UNPACKED_BYTES = 64 * 2**20  # of a producer's compressed batch
MAX_NESTING = 64  # of `meta`; the rest of an event has a fixed shape
MAX_LOOKUP_PAGES = 10_000
MAX_TOP_DEPTH = 10_000
MAX_PARTITIONS = 256
MAX_FUTURE_MS = 24 * 3_600_000
REMOVAL_MEMORY_MS = 30 * 24 * 3_600_000
RAW_TRAFFIC_KEPT_MS = 7 * 24 * 3_600_000
MAX_LINE_BYTES = 16 * 2**20  # of a text file
