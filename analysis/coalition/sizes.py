"""Accuracy against the number of rules, from which to choose `max_rules`."""

from typing import Any

from analysis import words
from analysis.page import PALETTE, Chart, add_band, add_line, add_scatter, figure
from analysis.results import Run
from analysis.statistics import share_interval

_TABLE = "coalition.sizes"


def size_charts(run: Run) -> list[Chart]:
    """None for a run that has no such table, or too few rows."""
    if _TABLE not in run.tables:
        return []
    sizes = run.table(_TABLE, "max_rules", "rules", "conditions", "accuracy", "rows", "set_aside")
    own, limits = sizes[sizes["max_rules"].isna()], sizes[sizes["max_rules"].notna()]
    if limits.empty:
        return []
    rows, aside = int(limits["rows"].iloc[0]), int(limits["set_aside"].iloc[0])
    plot = figure("Most rules allowed (max_rules)", "Accuracy on unseen rows", yaxis_tickformat=".0%", height=340)
    plot.update_xaxes(tickformat="d", dtick=1 if sizes["rules"].max() < 8 and len(limits) < 9 else None)
    bounds = [share_interval(round(accuracy * rows), rows) for accuracy in limits["accuracy"]]
    add_band(plot, limits["max_rules"], [each.low for each in bounds], [each.high for each in bounds])
    texts = [
        f"{words.share(size.accuracy)} with {words.count(size.rules, 'rule')} and "
        f"{words.count(size.conditions, 'condition')}"
        for size in sizes.to_records()
    ]
    hover: dict[str, Any] = {"hovertemplate": "%{text}<extra></extra>", "showlegend": True}
    name = "With this limit"
    add_line(plot, limits["max_rules"], limits["accuracy"], name, mode="lines+markers", text=texts[len(own) :], **hover)
    if len(own):
        marker = {"color": PALETTE[1], "size": 12, "symbol": "diamond"}
        name = f"This run's last policy, of {words.count(own['rules'].iloc[0], 'rule')}"
        add_scatter(
            plot, x=own["rules"], y=own["accuracy"], name=name, mode="markers", marker=marker, text=texts, **hover
        )
    caption = (
        "What each coalition.policy.max_rules makes of the votes behind the last policy. The default label is not "
        f"counted, so 0 is the default alone. Accuracy is by the true labels of {words.count(rows, 'row')} on which "
        "none of those votes was cast"
    )
    caption += f"; to have enough, {words.count(aside, 'vote')} had to be set aside." if aside else "."
    caption += (
        " The band is a 95% interval. The highest point owes something to luck, so choose the smallest limit at which "
        "the line levels off."
    )
    if limits["rules"].iloc[-1] < limits["max_rules"].iloc[-1]:
        caption += f" Only {words.count(limits['rules'].iloc[-1], 'rule')} proved worth the cost."
    return [Chart("Accuracy by number of rules", plot, caption, wide=True)]
