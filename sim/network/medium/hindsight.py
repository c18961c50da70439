"""Why a run starts again when a battery runs out, and what it then knows."""

Hindsight = tuple[tuple[int, int], ...]  # nodes, and the ticks at which earlier passes of a run saw them run empty


class Unforeseen(Exception):
    """A node ran empty at this tick, and a packet on its way there should have been retried already."""

    def __init__(self, node: int, tick: int) -> None:
        self.node, self.tick = node, tick
