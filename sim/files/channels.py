"""One delivery rate for each link of a k7 trace, which measures a link on one radio channel at a time."""

import numpy as np
import pandas as pd

from sim.settings.errors import InputError
from sim.settings.warning import warn

LINK = ["source", "target"]
# Receivers stamp one burst of packets up to about 10 s apart.
_BURST_SECONDS = 30


def _by_channel(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of one channel each, from rows of `11`, of `[11]`, of `[11;12]` and of no stated channel."""
    listed = {text: text.strip("[]").replace(";", " ").replace(",", " ").split() for text in rows["channel"].unique()}
    every = sorted({channel for channels in listed.values() for channel in channels}) or [""]
    lists = rows["channel"].map({text: channels or every for text, channels in listed.items()})
    summary = rows["channel"].map({text: len(channels) > 1 for text, channels in listed.items()})
    rows = rows.assign(channel=lists, summary=summary).explode("channel", ignore_index=True)
    # A row of several channels is a mean over those that were heard, and so too high. It only fills gaps.
    measured = ~rows.groupby([*LINK, "channel"])["summary"].transform("all")
    return rows[~(rows["summary"] & measured)].drop(columns="summary").astype({"channel": "str"})


def _bursts(rows: pd.DataFrame) -> pd.Series:
    """For each row, a number that it shares with the other receivers of the same broadcast."""
    ordered = rows.sort_values(["source", "channel", "time"], kind="stable")
    numbers, number, current, start = [], 0, None, 0.0
    heard: set[str] = set()
    for time, source, target, channel in zip(
        *(ordered[name].tolist() for name in ["time", *LINK, "channel"]), strict=True
    ):
        if (source, channel) != current or time - start > _BURST_SECONDS or target in heard:
            number, current, start, heard = number + 1, (source, channel), time, set()
        heard.add(target)
        numbers.append(number)
    return pd.Series(numbers, ordered.index)


def _with_silences(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows, and one of delivery 0 wherever a neighbour has none for a burst that others heard."""
    rows = rows.assign(burst=_bursts(rows))
    if rows["burst"].duplicated(keep=False).mean() < 0.5:
        return rows  # Links were measured one by one, so a row says nothing of other links.
    bursts = rows.drop_duplicates("burst")[["time", "source", "channel", "burst"]]
    due = bursts.merge(rows[LINK].drop_duplicates(), on="source")
    both = pd.concat([rows, due.assign(delivery=0.0)]).drop_duplicates(["burst", "target"])
    if silences := len(both) - len(rows):
        warn(
            f"{name} has no row with pdr 0. Counting as 0 the {silences:,} times, beside {len(rows):,} rows, "
            "that a neighbour did not hear a burst that others did."
        )
    return both.sort_values("time", kind="stable", ignore_index=True)


def over_channels(rows: pd.DataFrame, channel: int | None, name: str, *, broadcasts: bool) -> pd.DataFrame:
    """Each link's delivery on one channel, or its mean over the latest measurement on every channel.

    A first measurement holds from time 0, and a link delivers nothing on a channel where it has none.
    `broadcasts` says that the rows may come from bursts which every node listened to, as k7's do.
    """
    stated = (rows["channel"] != "").all()
    rows = _by_channel(rows)
    channels = sorted(rows["channel"].unique())
    if channel is not None and channels != [""]:
        if str(channel) not in channels:
            raise InputError(f"{name} has no channel {channel}. Choose from: {', '.join(channels)}.")
        channels = [str(channel)]
    if broadcasts and stated and (rows["delivery"] > 0).all():
        rows = _with_silences(rows, name)
    starts = rows[LINK].drop_duplicates().assign(time=0.0)
    rows = pd.concat([starts, rows[rows["channel"].isin(channels)]], ignore_index=True)
    link = rows.groupby(LINK, sort=False).ngroup()
    total = pd.Series(np.zeros(len(rows)))
    for each in channels:
        measured = rows["delivery"].where(rows["channel"] == each).groupby(link)
        total += measured.ffill().fillna(measured.transform("first")).fillna(0)
    rows = rows.assign(delivery=(total / len(channels)).round(12)).drop_duplicates(["time", *LINK], keep="last")
    changes = rows["delivery"].groupby(link).diff() != 0
    # The last row stays in any case, to tell when the trace ends.
    changes.iloc[-1] = True
    return rows.assign(link=link)[changes].sort_values(["time", "link"])[["time", *LINK, "delivery"]]
