"""The result of a search for breaking faults, as its folder holds it and as it reads."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from analysis import words
from analysis.opening import Check, Headline, Opening
from analysis.results import ResultError
from analysis.statistics import share_interval
from analysis.verdicts import Verdict

RESULT = "break.json"
COUNTEREXAMPLE = "counterexample.yaml"
HARMED = "counterexample"  # the folders of the two runs
UNHARMED = "unharmed"

_NAMED, _FAULT_WORDS = 12, 30
_STRATEGIES = {
    "structure": "on small cuts, busy targets and telling times",
    "screening": "in screening groups of targets",
    "elimination": "in sparing targets one part at a time",
    "climbing": "in varying the most harmful",
    "chance": "drawn at random",
}


class Break:
    """The end of a search. It is true if a requirement was `broken`.

    `faults` are those that were added, and `minimal` says whether they are. `runs` counts the runs, `findings` has the
    sentences, and `stored` is `break.json`.
    """

    def __init__(self, folder: Path) -> None:
        try:
            self.stored: dict[str, Any] = json.loads((folder / RESULT).read_bytes())
            if self.stored["format"] != 1:
                raise ResultError(f"{folder / RESULT} is of a later format. Upgrade Shoal.")
            self.broken: bool = self.stored["broken"]
            self.runs: int = self.stored["runs"]
            self.faults: list[dict[str, Any]] = self.stored["faults"]
            self.minimal: bool = self.stored.get("minimal", False)
            self.findings, self.opening = self._findings(), self._opening()
        except FileNotFoundError:
            raise ResultError(f"The search in {folder} has not ended. Run `break` again to go on.") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ResultError(f"{folder / RESULT} is damaged. Run `break` again.") from None

    def __bool__(self) -> bool:
        return self.broken

    def __str__(self) -> str:
        return "\n".join(self.findings)

    def __repr__(self) -> str:
        """What pytest shows of a failed assertion."""
        return self.findings[0]

    def verdicts(self, key: str) -> list[Verdict]:
        """Those of the run `unharmed`, or the counterexample's `verdicts`."""
        return [Verdict.read(stored) for stored in self.stored[key]]

    def span(self, fault: dict[str, Any]) -> str:
        """When a fault holds, in the unit of the run."""
        duration, start = self.stored["duration"], fault["at"]
        if (end := fault.get("until")) is None:
            return f"from {words.time(start, duration)} on"
        if end - start < end / 20:  # rounding its ends would hide its length
            return f"from {words.time(start, duration)} for {words.time(end - start)}"
        return f"from {words.time(start, duration)} to {words.time(end, duration)}"

    def _opening(self) -> Opening:
        stored, unharmed = self.stored, self.verdicts("unharmed")
        if not stored["unharmed_passes"]:
            return Opening(self._findings()[0], "bad", [verdict.check for verdict in unharmed])
        spent = Headline("Runs", f"{self.runs:,}", f"of {stored['allowed_runs']:,} allowed")
        refused = [f"{words.count(stored['refused'], 'attack')} could not run."] * bool(stored["refused"])
        opening = self._broken_opening() if self.broken else self._unbroken_opening()
        return replace(opening, warnings=[*opening.warnings, *refused], headlines=[*opening.headlines, spent])

    def _broken_opening(self) -> Opening:
        stored, replays = self.stored, self.stored["replays"]
        checks = [
            replace(verdict.check, found=f"{verdict.found}; unharmed, {before.found}")
            for verdict, before in zip(self.verdicts("verdicts"), self.verdicts("unharmed"), strict=True)
        ]
        warnings = [] if self.minimal else ["The runs ran out before it was shrunk: raise --runs to go on."]
        headlines = []
        if (harmed := replays.get(HARMED)) and harmed["runs"]:
            beside = f"unharmed, {replays[UNHARMED]['failed']:,} of {replays[UNHARMED]['runs']:,}"
            headlines.append(Headline("Fails on other seeds", f"{harmed['failed']:,} of {harmed['runs']:,}", beside))
        else:
            warnings.append("It was replayed on no other seed, so it may be this seed's bad luck.")
        if stored["cut_off"]:
            names = words.listed(stored.get("cut_off_nodes", []), 8)
            headlines.append(Headline("Nodes cut off", f"{stored['cut_off']:,}", names))
        faults = self._named(stored)
        faults = faults if len(faults.split()) <= _FAULT_WORDS else words.count(len(self.faults), "added fault")
        return Opening(f"BROKEN by {faults}.", "bad", checks, warnings, headlines)

    def _unbroken_opening(self) -> Opening:
        stored, unharmed = self.stored, self.verdicts("unharmed")
        checks = [replace(verdict.check, found=f"unharmed, {verdict.found}") for verdict in unharmed]
        warnings = []
        if hollow := stored.get("hollow"):
            warnings.append(
                f"In {hollow['attacks']:,} of {words.count(stored['attacks'], 'attack')} a pass hid a failure."
            )
        if stored["unproven"]:
            warnings.append(f"In {words.count(stored['unproven'], 'attack')} no recovery could be shown either way.")
        if nearest := stored.get("nearest"):
            own = checks[nearest["requirement"]]
            found = f"at the nearest, {nearest['verdict']['found']}; {own.found}"
            checks[nearest["requirement"]] = Check(own.outcome, own.requirement, found)
        elif not stored["unproven"]:
            warnings.append("No attack brought any metric nearer to its bound: check that they can show the harm.")
        warnings += [doubt for each in unharmed for doubt in each.doubts]
        headlines = [
            Headline(f"Struck by {threat['kind']}", f"{own['struck']:,} of {words.count(own['all'], _target(threat))}")
            for threat, own in zip(stored["threats"], stored["targets"], strict=True)
            if threat["kind"] != "blackout"
        ]
        verdict = f"Nothing broke in {words.count(self.runs, 'run')} on one seed, which is no proof"
        verdict += ", and a pass hid a failure." if hollow else "."
        return Opening(verdict, "bad" if hollow else None, checks, warnings, headlines)

    def _findings(self) -> list[str]:
        if not self.stored["unharmed_passes"]:
            missed = [str(verdict) for verdict in self.verdicts("unharmed") if not verdict.held]
            return ["The scenario does not meet its requirements even with no added fault, so none was tried.", *missed]
        lines = self._on_the_break() if self.broken else self._on_the_hunt()
        if refused := self.stored["refused"]:
            lines.append(f"{words.count(refused, 'attack')} could not run, since the scenario refused those faults.")
        return lines

    def _named(self, attack: dict[str, Any]) -> str:
        spans: dict[str, list[str]] = {}
        for fault, struck in zip(attack["faults"], attack["struck"], strict=True):
            where = f" at {', '.join(f'{part:g}' for part in fault['center'])}" if "center" in fault else ""
            where += f" of {words.listed(fault['sides'][0])} from the rest" if "sides" in fault else ""
            spans.setdefault(self.span(fault), []).append(f"“{struck['label']}{where}”")
        return words.listed([f"{words.listed(labels, 6)} {span}" for span, labels in spans.items()], 6)

    def _on_the_break(self) -> list[str]:
        failure = next(verdict for verdict in self.verdicts("verdicts") if verdict.outcome == "fail")
        before = self.verdicts("unharmed")[self.verdicts("verdicts").index(failure)]
        lines = [
            f"BROKEN by {self._named(self.stored)}. The requirement {failure.requirement} fails: {failure.found}.",
            f"With no added fault it holds: {before.found}.",
        ]
        lines[0] = f"{lines[0]} {who_is_cut_off(self.stored)}".strip()
        spent = f"It was found in {words.count(self.stored['found_after'], 'run')}, and the search took {self.runs:,}."
        if not self.minimal:
            lines.append(f"{spent} They ran out before it was shrunk: raise --runs to go on from here.")
        elif any(struck["instant"] for struck in self.stored["struck"]):
            lines.append(f"{spent} Every fault is needed. One of a millisecond is enough, and none is made shorter.")
        else:
            lines.append(f"{spent} With any one fault removed, or a fifth shorter at either end, nothing fails.")
        return [*lines, self._on_replays()]

    def _on_replays(self) -> str:
        replays = self.stored["replays"]
        if not (seeds := len(replays["seeds"])):
            return "No run was left to replay it on other seeds, so it may be this seed's bad luck."
        harmed, unharmed = replays[HARMED], replays[UNHARMED]
        line = f"On {words.count(seeds, 'other seed')}, the counterexample {_often(harmed)}"
        line += f", and the unharmed scenario {_often(unharmed)}."
        if lacking := seeds - harmed["runs"]:
            line += f" On {lacking:,} of them its faults do not apply, as when the seed draws another network."
        if harmed["runs"] and not harmed["failed"]:
            line += " It is fitted closely to this seed: a longer fault may break others."
        return line

    def _on_the_hunt(self) -> list[str]:
        stored = self.stored
        tried = [f"{stored['tried'][name]:,} {text}" for name, text in _STRATEGIES.items() if name in stored["tried"]]
        lines = [
            f"Nothing broke in {words.count(self.runs, 'run')}, all on one seed. That is no proof: "
            "a fault that was not tried may break it.",
            f"Beside the unharmed run, there were {words.listed(tried, len(_STRATEGIES))}.",
            *map(_covered, stored["threats"], stored["targets"]),
        ]
        if nearest := stored.get("nearest"):
            verdict = Verdict.read(nearest["verdict"])
            before = self.verdicts("unharmed")[nearest["requirement"]]
            lines.append(
                f"The nearest was {self._named(nearest)}, for {verdict.requirement}: {verdict.found}. "
                f"With no added fault: {before.found}."
            )
        elif not stored["unproven"]:
            lines.append(
                "No attack brought any metric nearer to its bound. Check that they can show these faults' harm."
            )
        if hollow := stored.get("hollow"):
            verdict = Verdict.read(hollow["verdict"])
            lines.append(
                f"In {hollow['attacks']:,} of {words.count(stored['attacks'], 'attack')} a pass hid a failure. "
                f"In the first, {verdict.requirement} held. {verdict.omits}"
            )
        if unproven := stored["unproven"]:
            lines.append(
                f"In {unproven:,} of {words.count(stored['attacks'], 'attack')} the run could not show a recovery "
                "either way. End the threats earlier with `until`, or lower `record.every`."
            )
        cautions = (f"{each.requirement}: {each.caution}" for each in self.verdicts("unharmed") if each.caution)
        return [*lines, *cautions]


def who_is_cut_off(stored: dict[str, Any]) -> str:
    """A sentence on the nodes that a counterexample cuts off, if there are any."""
    if not (count := stored["cut_off"]):
        return ""
    names = words.listed(stored.get("cut_off_nodes", []), _NAMED)
    cut = "The faults cut" if stored["faults"][1:] else "The fault cuts"
    return f"{cut} {words.count(count, 'node')} off from the rest{f': {names}' * bool(names)}."


def _often(replay: dict[str, int]) -> str:
    if not replay["runs"]:
        return "could not run"
    interval = share_interval(replay["failed"], replay["runs"])
    bounds = [words.share(interval.low), words.share(interval.high)]
    return f"failed {replay['failed']:,} of {words.count(replay['runs'], 'time')} (95% interval {' to '.join(bounds)})"


def _target(threat: dict[str, Any]) -> str:
    return {"link_down": "link", "jamming": "place", "partition": "side"}.get(threat["kind"], "node")


def _covered(threat: dict[str, Any], targets: dict[str, int]) -> str:
    line = f"{threat['kind']}, up to {threat['count']:,} in a run"
    if threat["kind"] == "blackout":
        return f"{line}: only the times were searched."
    return f"{line}: {targets['struck']:,} of {words.count(targets['all'], _target(threat))} struck."
