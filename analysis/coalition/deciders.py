"""Who decided in the field with which version of the policy, how stale it was, and what that cost."""

from typing import TYPE_CHECKING

import pandas as pd

from analysis import words
from analysis.coalition.outages import LEAST_REQUESTS
from analysis.coalition.trust import ENOUGH
from analysis.results import Run

if TYPE_CHECKING:
    from analysis.page import Block

_NAMED, _VERSIONS = 3, 200


def decider_lines(run: Run) -> list[str]:
    """A sentence for each of the deciders that did worst."""
    deciders = sorted(run.about.get("deciders", []), key=lambda own: run.values[f"{own['prefix']}.accuracy"])
    lines = []
    for own in deciders[:_NAMED]:
        values = {
            name.rpartition(".")[2]: value for name, value in run.values.items() if name.startswith(f"{own['prefix']}.")
        }
        guess = run.table(f"{own['prefix']}.requests", "truth")["truth"].value_counts(normalize=True).max()
        if values["requests"] < ENOUGH:
            lines.append(f"“{own['name']}” had {words.count(values['requests'], 'request')}, too few to judge by.")
            continue
        line = (
            f"“{own['name']}” answered {values['answered']:,} of {words.count(values['requests'], 'request')} from its "
            f"copy of the policy. Its accuracy is {words.share(values['accuracy'])}, against {words.share(guess)} from "
            "always giving the commonest label."
        )
        if values["stale_requests"]:
            line += (
                f" For {values['stale_requests']:,} it lacked the newest policy, by up to "
                f"{words.time(values['staleness_max'])}; with that, it would have scored "
                f"{words.share(values['fresh_accuracy'])}."
            )
        lines.append(line)
    others = len(deciders) - _NAMED
    return [*lines, *([f"{words.count(others, 'other decider')} did no worse."] if others > 0 else [])]


def decider_blocks(run: Run) -> "list[Block]":
    """None if there is no decider."""
    from analysis.page import Table, metric_chart

    if not (deciders := run.about.get("deciders")):
        return []
    prefixes, given = [own["prefix"] for own in deciders], "start_from" in run.about["coalition"]
    charts = [
        metric_chart(
            run,
            [f"{prefix}.accuracy_recent" for prefix in prefixes],
            title="Deciders' recent accuracy",
            caption="Correct answers ÷ requests, over the recent window.",
        ),
        metric_chart(
            run,
            [*(f"{prefix}.version" for prefix in prefixes), *([] if given else ["coalition.retrains"])],
            title="Version held",
            caption="Of each copy, or 0 with none. "
            + ("Version 1 is the starting policy." if given else "The count of retrains is the newest version."),
        ),
    ]
    needed = ("time", "truth", "answer", "version", "staleness", "fresh_answer")
    requests = pd.concat(run.table(f"{own['prefix']}.requests", *needed).assign(name=own["name"]) for own in deciders)
    requests["correct"], requests["fresh"] = (
        requests[name] == requests["truth"] for name in ("answer", "fresh_answer")
    )
    columns = {
        "First used (s)": ("time", "min"),
        "Last used (s)": ("time", "max"),
        "Requests": ("time", "size"),
        "Stalest (s)": ("staleness", "max"),
        "Accuracy": ("correct", "mean"),
        "With the newest policy": ("fresh", "mean"),
    }
    table = requests.groupby(["name", "version"], sort=False).agg(**columns).rename_axis(["Decider", "Version"])
    table.loc[table["Requests"] < LEAST_REQUESTS, ["Accuracy", "With the newest policy"]] = None
    caption = "Version 0 is no copy, or a decider that is down. Staleness counts from when it fell behind."
    caption += f" No accuracy is given from fewer than {LEAST_REQUESTS} requests."
    caption += f" These are the first {_VERSIONS} of {len(table):,} rows." if len(table) > _VERSIONS else ""
    formats = dict.fromkeys(["Accuracy", "With the newest policy"], words.share)
    return [
        *filter(None, charts),
        Table("Versions in the field", table.reset_index().head(_VERSIONS), caption, formats),
    ]
