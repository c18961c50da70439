"""A coalition over time: the accuracy of policy, vote and parties, and who answered."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from analysis import words
from analysis.coalition.outages import Outage
from analysis.page import GREY, PALETTE, Chart, add_line, add_marks, plain, run_times, shade, time_figure
from analysis.results import Run

_POINTS = 400
_BINS = 150
_MOST_PARTIES = 14
_CAUSES = {
    "start_from": "Starting policy",
    "start": "First policy",
    "batch": "Retrain: batch",
    "disagreement": "Retrain: disagreement",
}
_SHOWN = ("accuracy", "accuracy_recent", "policy_accuracy", "vote_accuracy", "ask_only_accuracy", "offline_accuracy")
_COUNTS = ("requests", "answered", "offline_requests", "offline_answered", "examples")


class Timelines:
    """Averages run over neighbouring requests, and never across the edge of an outage or of a sudden drift."""

    def __init__(self, run: Run, requests: pd.DataFrame, outages: Sequence[Outage]) -> None:
        self.run, self.requests, self.outages, self.about = run, requests, outages, run.about["coalition"]
        self.replies = run.table("coalition.replies", "request", "party", "label")
        self.window = max(20, round(len(requests) / 300) * 10)
        edges = [time for outage in outages for time in (outage.start, outage.end)]
        edges += [drift["at"] for drift in self.about["drifts"] if not drift["over"]]
        self._stretch = np.searchsorted(sorted(edges), requests["time"], side="right")
        turns = np.flatnonzero(np.diff(self._stretch))
        self._shown = np.unique(np.r_[np.linspace(0, len(requests) - 1, _POINTS).astype(int), turns, turns + 1])
        self._times = run_times(run, requests["time"].iloc[self._shown])

    def accuracy(self) -> Chart:
        """The policy against the vote and the baseline, with each retrain."""
        requests, plot = self.requests, self._figure("Accuracy", height=400)
        plot.update_yaxes(range=[-0.09, 1.02])
        vote = requests["correct_vote"]
        add_line(
            plot, self._times, self._smooth(vote), "Only asking the parties", 3, line_color=GREY, line_dash="2px,2px"
        )
        add_line(plot, self._times, self._smooth(vote.where(requests["vote"].notna())), "Vote", 1, line_width=1.5)
        policy = self._smooth(requests["correct"].where(requests["version"] > 0))
        add_line(plot, self._times, policy, "Policy", 0, line_width=2.8)
        for trace, rank in zip(plot.data, (3, 2, 1), strict=True):
            trace.legendrank = rank
        self._mark_retrains(plot)
        caption = (
            f"Each line is a mean over about {self.window} requests. The policy answers at once; the vote comes later, "
            "and only if a party replies. Only asking counts a request with no vote as wrong. Marks along the bottom "
            "show when each policy entered service."
        )
        shows = [
            f"coalition.{name}" for name in (*_SHOWN, *_COUNTS, "retrains", "unproved_retrains", "failed_retrains")
        ]
        return Chart("Accuracy over time", plot, caption, wide=True, shows=shows)

    def parties(self) -> Chart | None:
        """Each party's own accuracy, while its replies arrive."""
        if self.replies.empty:
            return None
        plot, truth = self._figure("Accuracy"), self.requests["truth"]
        for index, party in enumerate(self.about["parties"][:_MOST_PARTIES]):
            own = self.replies[self.replies["party"] == party["name"]].set_index("request")["label"]
            correct = (own == truth[own.index]).reindex(truth.index).astype(float)
            # A few lost replies leave no gap, and a party that is away does.
            heard = correct.notna().rolling(11, center=True, min_periods=1).max().iloc[self._shown] > 0
            add_line(plot, self._times, self._smooth(correct).where(heard), party["name"], index, line_width=1.5)
        caption = "How often a party's favourite label was the true one. One that knows few labels cannot score high."
        if len(self.about["parties"]) > _MOST_PARTIES:
            caption += f" These are the first {_MOST_PARTIES} parties."
        shows = [f"coalition.parties.{party['key']}.accuracy" for party in self.about["parties"]]
        return Chart("Each party's accuracy", plot, caption, shows=shows)

    def attendance(self) -> Chart:
        """For each party, when it was a member, and how many of its replies arrived."""
        names, times = [party["name"] for party in self.about["parties"]], self.requests["time"].to_numpy()
        absences = self.run.table("coalition.absences", "party", "start", "end")
        bins = np.arange(len(times)) * min(_BINS, len(times)) // len(times)
        lanes = []
        for name in names:
            heard = self.requests["request"].isin(self.replies["request"][self.replies["party"] == name]).astype(float)
            for _, start, end in absences[absences["party"] == name].itertuples(index=False):
                heard[(start <= times) & (times < end)] = np.nan
            lanes.append(heard.groupby(bins).mean())
        lanes.append(self.requests["made_examples"].groupby(bins).mean())
        edges = np.r_[times[np.searchsorted(bins, np.unique(bins))], self.run.about["duration"]]
        plot = time_figure(self.run, "", hovermode="closest", height=max(310, min(900, 90 + 22 * len(lanes))))
        plot.layout.shapes, plot.layout.annotations = [], []
        plot.add_heatmap(
            x=run_times(self.run, edges),
            y=list(range(len(lanes))),
            z=np.array(lanes),
            zmin=0,
            zmax=1,
            ygap=6,
            colorscale=[[0, "#f0c9a8"], [0.5, "#a9c3d4"], [1, PALETTE[0]]],
            colorbar={"tickformat": ".0%", "thickness": 10},
            hovertemplate="%{z:.0%} of requests<extra></extra>",
            hoverongaps=False,
        )
        ticks = {"tickvals": list(range(len(lanes))), "ticktext": [*map(plain, names), "<i>Examples made</i>"]}
        plot.update_yaxes(autorange="reversed", showgrid=False, **ticks)
        caption = (
            "The share of requests on which each party's reply arrived; white where it was not a member. The last row "
            "is the share whose vote was complete enough to learn from."
        )
        return Chart("Membership and reach", plot, caption, shows=["coalition.members"])

    def size(self) -> Chart | None:
        """The number of rules in each policy."""
        retrains = self.run.table("coalition.retrains", "end", "version", "rules")
        if (learned := retrains[retrains["version"] > 0]).empty:
            return None
        plot = time_figure(self.run, "Rules", yaxis_range=[0, 1.05 * max(1, learned["rules"].max())])
        times, rules = [*learned["end"], self.run.about["duration"]], [*learned["rules"], learned["rules"].iloc[-1]]
        add_line(plot, run_times(self.run, times), rules, "Rules", line_shape="hv", mode="lines")
        return Chart("Policy size", plot, "The number of rules in the latest policy.", shows=["coalition.rules"])

    def _smooth(self, values: pd.Series) -> "pd.Series[float]":
        rolling = values.astype(float).groupby(self._stretch).rolling(self.window, center=True, min_periods=1)
        enough = rolling.count().to_numpy() >= np.minimum(self.window // 4, np.bincount(self._stretch)[self._stretch])
        return pd.Series(np.where(enough, rolling.mean(), np.nan), values.index).iloc[self._shown]

    def _figure(self, label: str, **layout: object) -> go.Figure:
        plot, faults = time_figure(self.run, label, "share", **layout), self.run.table("faults", "start", "end")
        spans = [(drift["label"], drift["at"], drift["at"] + drift["over"]) for drift in self.about["drifts"]]
        for outage in self.outages:
            slack = 0.05 * (outage.end - outage.start)
            if not (((faults[["start", "end"]] - [outage.start, outage.end]).abs() <= slack).all(axis=1)).any():
                spans.append(("no replies", outage.start, outage.end))
        shade(plot, [(label, *run_times(self.run, [start, end]).tolist()) for label, start, end in spans])
        return plot

    def _mark_retrains(self, plot: go.Figure) -> None:
        retrains = self.run.table("coalition.retrains", "end", "cause", "version", "rules", "points", "error")
        for (cause, name), index in zip(_CAUSES.items(), (2, 2, 0, 1), strict=True):
            if len(own := retrains[(retrains["cause"] == cause) & (retrains["version"] > 0)]):
                texts = [
                    f"Version {version}: {words.count(rules, 'rule')} from "
                    + (words.count(points, "point") if points else "an earlier run")
                    for version, rules, points in zip(own["version"], own["rules"], own["points"], strict=True)
                ]
                add_marks(plot, run_times(self.run, own["end"]), texts, name, index)
        if len(failed := retrains[retrains["error"] != ""]):
            add_marks(plot, run_times(self.run, failed["end"]), list(failed["error"]), "Retrain failed", 4)
