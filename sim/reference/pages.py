"""Each generated page, by its file's name."""

from sim.reference import commands, inputs, interface, results, scenario

PAGES = {
    "scenario-reference.md": scenario.page,
    "command-reference.md": commands.page,
    "input-reference.md": inputs.page,
    "result-reference.md": results.page,
    "python-reference.md": interface.page,
}
