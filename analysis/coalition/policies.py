"""The rules, and what changed between versions."""

from typing import Any

import pandas as pd

from analysis import words
from analysis.coalition.findings import gap_of
from analysis.coalition.sizes import size_charts
from analysis.page import Block, Code, Details, Table, Versions
from analysis.results import Run


def policy_blocks(run: Run) -> list[Block]:
    """The last policy, each retrain, and the changes that each made."""
    about = run.about["coalition"]
    needed = ("start", "end", "cause", "points", "version", "optimal", "error", "score", "lower_bound")
    retrains = run.table("coalition.retrains", *needed)
    rules = run.table("coalition.rules", "version", "label", "text", "form", "precision", "support")
    learned = retrains[retrains["version"] > 0]
    if learned.empty:
        return ["No policy was learned.", *([_retrains(run, retrains, rules)] if len(retrains) else [])]
    last = learned.iloc[-1]
    unsure = (
        "Where rules of several labels fire, or none does, the policy abstains."
        if about["abstains"]
        else f"Where rules of several labels fire, the first listed, which is the most precise, wins. Where none does, "
        f"{about['decides']} is {last['default']}, the commonest vote."
    )
    proof = "They are optimal for" if last["optimal"] else "They are the best found, and not proved optimal, for"
    origin = f"{proof} the votes on {words.count(last['points'], 'data point')}; no true label went into them."
    if not last["optimal"]:
        origin += (
            f" They score {words.number(last['score'])}, where lower is better, and no rules can score below "
            f"{words.number(last['lower_bound'])}: so the optimum is at most {gap_of(last)} lower."
        )
    if last.get("search") == "short":
        most = about.get("max_rules")
        why = f"max_rules is {most}" if most else "FastLAS's optimum was far beyond the work limit"
        origin += f" As {why}, they come from the search for short policies."
    if last["cause"] == "start_from":
        origin = "The run started from them, and learned no others."
    blocks: list[Block] = [
        f"These are the rules of version {last['version']}, the last. {origin} {unsure} "
        "To apply them to a table, run: shoal decide FOLDER ROWS.csv"
    ]
    if len(own := rules[rules["version"] == last["version"]]):
        own = own.sort_values(["precision", "support"], ascending=False)
        frame = pd.DataFrame({"Rule": own["text"], "Precision": own["precision"], "Support": own["support"]})
        caption = (
            "Among the votes that a rule covers, support is the weight in favour of its label, and precision is "
            "support ÷ (support + the weight against + 2), so that a rule with little support does not seem sure."
        )
        blocks.append(Table("Rules", frame, caption, {"Precision": words.share}))
    blocks += size_charts(run)
    if about["background"]:
        blocks += ["Rules may use these concepts, from the background knowledge.", Code(about["background"])]
    if "start_from" in about:
        blocks.append(Details("Version 1, which the run started from", [Code(about["start_from"])]))
    blocks.append(_retrains(run, retrains, rules))
    if len(learned) > 1:
        versions: dict[str, list[tuple[str, str]]] = {f"Version {version}": [] for version in learned["version"]}
        for rule in rules.itertuples():
            versions[f"Version {rule.version}"].append((f"{rule.label} {rule.form}", str(rule.text)))
        for lines, default in () if about["abstains"] else zip(versions.values(), learned["default"], strict=True):
            lines.append((text := f"otherwise {about['decides']} is {default}", text))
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
    def outcome(retrain: "pd.Series[Any]") -> str:
        if not retrain["version"]:
            return f"failed: {retrain['error']}" if retrain["error"] else "unfinished"
        proof = "optimal" if retrain["optimal"] else f"not proved optimal: gap ≤ {gap_of(retrain)}"
        return f"short; {proof}" if retrain.get("search") == "short" else proof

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
            "Outcome": [outcome(retrain) for _, retrain in retrains.iterrows()],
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
    if (~retrains["optimal"] & retrains["score"].notna()).any():
        caption += " A gap is the most by which the optimal score may be lower. On noisy votes it is very cautious."
    formats = times | dict.fromkeys(["Decisions changed", "Accuracy"], words.share)
    return Table("Retrains", frame, caption, formats, dict.fromkeys(times, "s"))
