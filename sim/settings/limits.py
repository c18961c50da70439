"""The sizes past which input is refused at once, rather than tried for hours."""

NODES = 200_000
LINKS = 5_000_000
ROUNDS = 100_000_000
SECONDS = 1_000_000_000
RUNS = 100_000
MEASUREMENTS = 100_000
TIMETABLE_ENTRIES = 20_000_000
FILE_BYTES = 2_000_000_000
SCENARIO_BYTES = 2_000_000
SCENARIO_VALUES = 200_000
HEARERS = 40_000_000  # pairs of a sender and a node that its signal reaches
MESSAGES = 2_000_000_000  # of plain traffic
TRACED_PACKETS = 1_000_000
WAKINGS = 2_000_000_000
REVIVALS = 1_000_000
UNDER_WAY = 20_000_000  # packets or signals at one moment, on a stepped medium
QUEUE_PLACES = 200_000_000
SYNTHETIC_VALUES = 100_000_000
SHARED_SCORES = 200_000_000  # sensors × the rows that each is scored on
FEATURES = 10_000
OPTIMUM_TERMS = 400_000  # rows × outputs, over sensors and directed edges
OPTIMUM_ENTRIES = 6_000_000  # (basis functions × outputs)², over sensors and directed edges
REQUESTS = 1_000_000
PARTIES = 1_000
LABELS = 200
CATEGORIES = 200
