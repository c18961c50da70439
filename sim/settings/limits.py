"""The sizes past which input is refused at once, rather than tried for hours."""

NODES = 200_000
"""Nodes."""
LINKS = 5_000_000
"""Directed links: both directions of every link, and of every pair that moving nodes ever bring within `range`."""
ROUNDS = 100_000_000
"""Rounds."""
SECONDS = 1_000_000_000
"""Any length of time, in seconds."""
RUNS = 100_000
"""Runs in a study."""
MEASUREMENTS = 100_000
"""Measurements in a run."""
TIMETABLE_ENTRIES = 20_000_000
"""Changes of links' and nodes' states; and, apart from those, stored positions."""
FILE_BYTES = 2_000_000_000
"""Bytes in a data file, also once it is unpacked; and in a table, at 8 for each cell."""
SCENARIO_BYTES = 2_000_000
"""Bytes in a scenario file."""
SCENARIO_VALUES = 200_000
"""Values in a scenario file, once its aliases are expanded."""
HEARERS = 40_000_000
"""On a radio: pairs of a sender and a node that its signal reaches."""
MESSAGES = 2_000_000_000
"""Messages of plain traffic."""
TRACED_PACKETS = 1_000_000
"""Packets in a trace. It then stops with a warning, and the run goes on."""
WAKINGS = 2_000_000_000
"""Wakings of radios."""
REVIVALS = 1_000_000
"""Restarts of empty nodes after harvesting."""
UNDER_WAY = 20_000_000
"""With a radio, a battery or traffic: packets or signals under way at one moment. This ends a run that has begun."""
QUEUE_PLACES = 200_000_000
"""Places in all queues together."""
SYNTHETIC_VALUES = 100_000_000
"""Input values of synthetic data."""
SHARED_SCORES = 200_000_000
"""Sensors × the shared test rows that each is scored on."""
FEATURES = 10_000
"""A kernel's features, for `gossip` and `fedavg`."""
PARAMETERS = 1_000_000_000
"""The numbers that an algorithm keeps for all sensors; and, apart from those, the numbers that their batches take."""
OPTIMUM_TERMS = 400_000
"""The optimum's terms: rows × outputs, for each sensor and each directed edge."""
OPTIMUM_ENTRIES = 6_000_000
"""The optimum's (basis functions × outputs)², for each sensor and each directed edge. Its basis functions ×
terms may be five times this."""
REQUESTS = 1_000_000
"""A coalition's requests; its deciders' requests and polls; and the rows that a party gathers."""
PARTIES = 1_000
"""A coalition's parties."""
LABELS = 200
"""A coalition's labels."""
CATEGORIES = 200
"""The categories of one of a coalition's features."""
