"""Writes the reference pages into the folder that is named."""

import sys
from pathlib import Path

from sim.reference.pages import PAGES

for name, make in PAGES.items():
    Path(sys.argv[1], name).write_text(make(), encoding="utf-8")
