"""A coalition's sections."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from analysis import words
from analysis.coalition import trust
from analysis.coalition.deciders import decider_blocks
from analysis.coalition.outages import LEAST_REQUESTS, Outage, find_outages, read_requests
from analysis.coalition.policies import policy_blocks
from analysis.coalition.timelines import Timelines
from analysis.page import (
    Block,
    Chart,
    Details,
    Note,
    Section,
    Table,
    confusion_figure,
)
from analysis.results import Run
from analysis.sensors.findings import findings as fleet_lines
from analysis.sensors.report import learning_blocks

_OUTAGES_DETAILED = 8
_NO_ANSWER = "(no answer)"
_TRAITS = {"trained": "trained elsewhere", "updates": "retrains", "unreliable": "unreliable"}


def main_chart(run: Run) -> Chart:
    """The policy's accuracy over time, beside the vote's."""
    requests = read_requests(run)
    return Timelines(run, requests, find_outages(run, requests)).accuracy()


def sections(run: Run) -> list[Section]:
    """Decisions, outages, the policy, and the parties."""
    requests = read_requests(run)
    outages = find_outages(run, requests)
    timelines = Timelines(run, requests, outages)
    charts = [timelines.parties(), timelines.attendance(), _confusion(run, requests, outages), timelines.size()]
    return [
        Section("Decisions", [timelines.accuracy(), *(chart for chart in charts if chart)]),
        Section("Outages", _outage_blocks(run, outages)),
        Section("Deciders", decider_blocks(run)),
        Section("Policy", policy_blocks(run)),
        Section("Parties", [_parties(run, requests, timelines.replies), *_fleets(run)]),
    ]


def _telling(correct: "pd.Series[bool]") -> float:
    return trust.mean(correct) if len(correct) >= LEAST_REQUESTS else math.nan


def _longest(outages: Sequence[Outage]) -> list[Outage]:
    return sorted(sorted(outages, key=lambda o: -len(o.requests))[:_OUTAGES_DETAILED], key=lambda o: o.start)


def _confusion(run: Run, requests: pd.DataFrame, outages: Sequence[Outage]) -> Chart:
    labels = run.about["coalition"]["labels"]
    views = {"All answers": (requests, "answer"), "The vote": (requests[requests["vote"].notna()], "vote")}
    views |= {f"Outage, {outage.span(run)}": (outage.requests, "answer") for outage in _longest(outages)}
    figures = {}
    for name, (rows, column) in views.items():
        counts = rows.groupby(["truth", column]).size().to_dict()
        matrix = [[counts.get((truth, answer), 0) for answer in labels] for truth in labels]
        if (silent := rows["truth"][rows[column].isna()].value_counts()).any():
            matrix = [[*row, silent.get(truth, 0)] for row, truth in zip(matrix, labels, strict=True)]
        figures[name] = confusion_figure(matrix, labels, [*labels, _NO_ANSWER][: len(matrix[0])])
    return Chart("Confusion matrix", figures, "Requests by their true label and the label that they were given.")


def _outage_blocks(run: Run, outages: Sequence[Outage]) -> list[Block]:
    if not outages:
        return []
    time = partial(words.time, duration=run.about["duration"])
    frame = pd.DataFrame(
        {
            "From": outage.start,
            "To": outage.end,
            "Trusted": outage.verdict(),
            "Requests": len(outage.requests),
            "Answered": outage.answered,
            "Accuracy": _telling(outage.requests["correct"]),
            "Guessing": outage.guess if len(outage.requests) >= LEAST_REQUESTS else math.nan,
            "Last quarter": _telling(outage.late),
            "Unseen rows": len(outage.unseen),
            "Accuracy on unseen": _telling(outage.unseen),
            "No rule": outage.share("default"),
            "Conflict": outage.share("conflict"),
            "Policy's age": outage.age,
            "The vote": outage.vote,
        }
        for outage in outages
    )
    shares = ["Answered", "Accuracy", "Last quarter", "Accuracy on unseen", "No rule", "Conflict", "The vote"]
    times = ["From", "To", "Policy's age"]
    formats = dict.fromkeys([*shares, "Guessing"], words.share) | dict.fromkeys(times, time)
    caption = (
        "Trusted means: accuracy above that of guessing the outage's commonest label, at 95% confidence; "
        f"within {100 * trust.BEHIND_VOTE:g} points of the vote's before the outage, or else after it; within "
        f"{100 * trust.FAR_BEHIND_VOTE:g} in its last quarter and on unseen rows, which the policy was not learned "
        f"from; and recall of at least {words.share(trust.LEAST_RECALL)} for each label. An accuracy counts from "
        f"{trust.ENOUGH} requests, and a recall from {trust.ENOUGH_OF_A_LABEL}. The age is at the outage's end. "
        f"No accuracy or recall is given from fewer than {LEAST_REQUESTS}."
    )
    labels, detailed = run.about["coalition"]["labels"], _longest(outages)
    recall, recall_formats = pd.DataFrame({"Label": labels}), {}
    for outage in detailed:
        own, span = outage.recall.reindex(labels), outage.span(run)
        recall[f"Requests, {span}"] = own["size"].fillna(0).array
        recall[f"Recall, {span}"] = own["mean"].where(own["size"] >= trust.ENOUGH_OF_A_LABEL).array
        recall_formats[f"Recall, {span}"] = words.share
    return [
        "In an outage no party's reply arrives, so a coalition that only asks its parties has no answer. The policy "
        "goes on deciding, but cannot learn. Only the simulator knows the true labels by which it is judged here.",
        *(
            Note(f"From {outage.span(run)} the fallback could not be trusted: {'; '.join(doubts)}.")
            for outage in detailed
            if (doubts := outage.doubts())
        ),
        Table("The fallback in each outage", frame, caption, formats, dict.fromkeys(times, "s")),
        Table("Recall of each label", recall, "The share of a label's requests that were given it.", recall_formats),
    ]


def _parties(run: Run, requests: pd.DataFrame, replies: pd.DataFrame) -> Table:
    rows, labels = [], run.about["coalition"]["labels"]
    replies = replies.assign(truth=requests["truth"].array[replies["request"].to_numpy()])
    for party in run.about["coalition"]["parties"]:
        own, fleet = replies[replies["party"] == party["name"]], run.about.get(party["fleet"] or "")
        correct = own["label"] == own["truth"]
        model = f"{words.count(fleet['count'], 'sensor')}, {fleet['learner']}" if fleet else party["model"]
        traits = [word for key, word in _TRAITS.items() if party.get(key)]
        traits += [f"from {name}" for name in party.get("data", [])[:1]]
        rows.append(
            {
                "Party": party["name"],
                "Model": ", ".join([model, *traits]),
                "Rows": party["examples"],
                "Reads": ", ".join(party["features"]),
                "Knows": "all labels" if set(party["labels"]) == set(labels) else ", ".join(party["labels"]),
                "Replies": len(own),
                "Accuracy": _telling(correct),
                "On its labels": _telling(correct[own["truth"].isin(party["labels"])]),
            }
        )
    caption = "Accuracy is over the replies that counted; then over just those whose true label the party knows."
    formats = dict.fromkeys(["Accuracy", "On its labels"], words.share)
    return Table("Parties", pd.DataFrame(rows), caption, formats)


def _fleets(run: Run) -> list[Block]:
    fleets = [party for party in run.about["coalition"]["parties"] if party["fleet"]]
    blocks: list[Block] = []
    for party in fleets:
        name, prefix = party["name"], party["fleet"]
        charts = [block for block in learning_blocks(run, prefix) if isinstance(block, Chart)]
        charts = [replace(chart, title=f"{chart.title.removesuffix(f': {name}')}: {name}") for chart in charts]
        blocks.append(Details(f"Inside the fleet {name}", [" ".join(fleet_lines(run, prefix)), *charts]))
    return blocks
