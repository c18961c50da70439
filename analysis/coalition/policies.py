"""The rules, and what changed between versions."""

import pandas as pd

from analysis import words
from analysis.page import Block, Code, Details, Table, Versions
from analysis.results import Run


def policy_blocks(run: Run) -> list[Block]:
    """The last policy, each retrain, and the changes that each made."""
    about = run.about["coalition"]
    retrains = run.table("coalition.retrains", "start", "end", "cause", "points", "version", "optimal", "error")
    rules = run.table("coalition.rules", "version", "label", "text", "form", "precision", "support")
    learned = retrains[retrains["version"] > 0]
    if learned.empty:
        return ["No policy was learned.", *([_retrains(run, retrains, rules)] if len(retrains) else [])]
    last = learned.iloc[-1]
    unsure = (
        "Where rules of several labels fire, or none does, the policy abstains."
        if about["abstains"]
        else f"Where rules of several labels fire, the most precise wins. Where none does, {about['decides']} is "
        f"{last['default']}, the commonest vote."
    )
    proof = "They are optimal for" if last["optimal"] else "They are the best found within the work limit, for"
    origin = f"{proof} the votes on {words.count(last['points'], 'data point')}; no true label went into them."
    if last["cause"] == "start_from":
        origin = "The run started from them, and learned no others."
    blocks: list[Block] = [
        f"These are the rules of version {last['version']}, the last. {origin} {unsure} "
        "To apply them to a table, run: shoal decide FOLDER ROWS.csv"
    ]
    if len(own := rules[rules["version"] == last["version"]]):
        frame = pd.DataFrame({"Rule": own["text"], "Precision": own["precision"], "Support": own["support"]})
        caption = (
            "Among the votes that a rule covers, support is the weight in favour of its label, and precision is "
            "support ÷ (support + the weight against + 2), so that a rule with little support does not seem sure."
        )
        blocks.append(Table("Rules", frame, caption, {"Precision": words.share}))
    if about["background"]:
        blocks += ["Rules may use these concepts, from the background knowledge.", Code(about["background"])]
    if "start_from" in about:
        blocks.append(Details("Version 1, which the run started from", [Code(about["start_from"])]))
    blocks.append(_retrains(run, retrains, rules))
    if len(learned) > 1:
        by_version = dict(list(rules.groupby("version")))
        versions = {
            f"Version {version}": [(f"{rule.label} {rule.form}", str(rule.text)) for rule in own.itertuples()]
            for version in learned["version"]
            for own in [by_version.get(version, rules.head(0))]
        }
        key = "+ is a new rule, − a rule that was dropped, and ~ one whose cut points moved."
        blocks.append(Versions("What changed between two policies", versions, key))
    return blocks


def changes(rules: pd.DataFrame, version: int) -> list[str]:
    """A line for each rule that this version added (+), dropped (−) or moved (~)."""
    old, new = (rules[rules["version"] == number] for number in (version - 1, version))
    gone = list(old[~old["text"].isin(new["text"])].itertuples())
    lines = []
    for rule in new[~new["text"].isin(old["text"])].itertuples():
        if twin := next((other for other in gone if (other.label, other.form) == (rule.label, rule.form)), None):
            gone.remove(twin)
        lines.append(f"~ {rule.text}\n  was: {twin.text}" if twin else f"+ {rule.text}")
    return lines + [f"− {rule.text}" for rule in gone]


def _retrains(run: Run, retrains: pd.DataFrame, rules: pd.DataFrame) -> Table:
    def outcome(version: int, optimal: bool, error: str) -> str:
        if not version:
            return f"failed: {error}" if error else "unfinished"
        return "optimal" if optimal else "not proved optimal"

    def counted(version: int) -> str:
        signs = [line[0] for line in changes(rules, version)] if version else []
        return " ".join(f"{sign}{signs.count(sign)}" for sign in "+−~" if sign in signs)

    frame = pd.DataFrame(
        {
            "Version": retrains["version"].where(retrains["version"] > 0),
            "Started": retrains["start"],
            "Ended": retrains["end"],
            "Cause": retrains["cause"],
            "Points": retrains["points"],
            "Outcome": list(map(outcome, retrains["version"], retrains["optimal"], retrains["error"])),
            "Rules": retrains["rules"],
            "Changes": list(map(counted, retrains["version"])),
            "Decisions changed": retrains["changed"],
            "Accuracy": retrains["accuracy"],
        }
    )
    if "start_from" in run.about["coalition"]:
        frame.loc[0, ["Points", "Outcome"]] = None, "given"
    times = dict.fromkeys(["Started", "Ended"], lambda seconds: words.time(round(seconds, 1), run.about["duration"]))
    caption = (
        "Changes are rules added (+), dropped (−) and moved (~). The last two columns are measured on the rows that "
        "requests are drawn from, as they were when the policy entered service."
    )
    formats = times | dict.fromkeys(["Decisions changed", "Accuracy"], words.share)
    return Table("Retrains", frame, caption, formats, dict.fromkeys(times, "s"))
