"""Each generated page, by its file's name."""

from sim.reference import commands, inputs, interface, results
from sim.running.reference import reference

PAGES = {
    "scenario-reference.md": reference,
    "command-reference.md": commands.page,
    "input-reference.md": inputs.page,
    "result-reference.md": results.page,
    "python-reference.md": interface.page,
}
