"""The life of a node, and the faults that strike nodes and links."""
