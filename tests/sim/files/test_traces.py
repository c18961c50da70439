import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.files.traces import read_trace
from sim.settings.errors import InputError

K7 = '{"location": "lab", "channels": [11, 12]}\ndatetime,src,dst,channel,mean_rssi,pdr,tx_count\n'


def rows(path, **settings):
    return read_trace(path, **settings).to_numpy().tolist()


def k7(*samples):
    start = pd.Timestamp("2018-01-11 16:32:22")
    return K7 + "".join(
        f"{(start + pd.Timedelta(seconds=time)).isoformat()}.0,{source},{target},{channel},,{pdr},100\n"
        for time, source, target, channel, pdr in samples
    )


def delivery_at(trace, time):
    return trace[trace.time <= time].groupby(["source", "target"]).delivery.last()


@pytest.mark.parametrize(
    "text",
    [
        "time,source,target,delivery\n90,a,b,0\n0,a,b,1\n",
        "Outages\nFrom;To;Time (min);Loss\na;b;0;0,0\na;b;1,5;1,0\n",
        "t src dst state\n0 a b UP\n90 a b down\n",
        "timestamp,src,dst,up\n1700000000,a,b,True\n1700000090,a,b,False\n",
        "datetime,src,dst,pdr\n2024-01-31T23:59:00Z,a,b,100%\n2024-02-01T01:00:30+01:00,a,b,0 %\n",
        "date,time,src,dst,loss (%)\n31/01/2024,23:59:00,a,b,0\n01/02/2024,00:00:30,a,b,100\n",
        "time,src,dst,pdr,up\n0,a,b,1,1\n90,a,b,0.9,0\n",
    ],
)
def test_a_plain_trace_reads_the_same_however_it_was_saved(write, text):
    assert rows(write(text)) == [[0, "a", "b", 1], [90, "a", "b", 0]]


def test_seconds_stay_as_written_and_the_last_word_on_a_moment_holds(write, caplog):
    assert rows(write("time,from,to,loss\n100,a,b,0.1\n100,a,b,0.7\n100,a,a,0\n")) == [[100, "a", "b", 0.3]]
    assert "rows disagree" in caplog.text and "to itself" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,src,dst,loss\n0,a,b,30\n", "line 2: '30' .* 30%"),
        ("time,src,dst,state\n0,a,b,broken\n", "line 2: 'broken' .* up or down"),
        ("time,src,dst,up\n-1,a,b,1\n", "negative"),
        ("time,src,dst,up\n1700000000000,a,b,1\n", r"time \(ms\)"),
        ("time,src,dst,up\n45304.41,a,b,1\n", "spreadsheet's date"),
        ("time (weeks),src,dst,up\n1,a,b,1\n", "is in weeks"),
        ("time,src,dst,up\n01/02/2024,a,b,1\n", "day or its month first. Write dates as in 2024-01-31.$"),
        ("time,src,dst,rssi\n0,a,b,-70\n", "no column delivery"),
    ],
)
def test_a_wrong_trace_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_trace(write(text))


def test_a_channel_must_be_in_the_trace(write):
    with pytest.raises(InputError, match="Choose from: 11"):
        read_trace(write(k7((0, 0, 1, 11, 1))), channel=12)
    with pytest.raises(InputError, match="no column of channels"):
        read_trace(write("time,src,dst,up\n0,a,b,1\n"), channel=12)


def test_a_neighbour_that_missed_a_burst_has_delivery_0(write, caplog):
    path = write(
        k7(
            (0, 0, 1, 11, 1),
            (2, 0, 2, 11, 0.5),
            (50, 0, 1, 12, 0.8),
            (100, 0, 1, 11, 0.6),
            (101, 0, 3, 11, 1),
        )
    )
    assert delivery_at(read_trace(path, channel=11), 0).tolist() == [1, 0.5, 0]
    assert delivery_at(read_trace(path, channel=11), 101).tolist() == [0.6, 0, 1]
    assert delivery_at(read_trace(path), 0).tolist() == [0.9, 0.25, 0]
    assert "Counting as 0 the 4 times" in caplog.text


def test_links_measured_one_by_one_keep_their_rates(write):
    trace = read_trace(write(k7((0, 0, 1, 11, 0.9), (100, 0, 2, 11, 0.5), (200, 0, 1, 11, 0.7))))
    assert delivery_at(trace, 200).tolist() == [0.7, 0.5]


def test_a_row_of_no_channel_holds_for_all_and_one_of_no_link_is_dropped(write, caplog):
    path = write(k7((0, 0, 1, 11, 1), (0, 0, 1, 12, 0.5), (5, "", "", 11, 0.7), (9, 0, 1, "", 0.25)))
    assert rows(path) == [[0, "0", "1", 0.75], [9, "0", "1", 0.25]]
    assert "dropped 1 of 4" in caplog.text


def test_a_row_of_several_channels_only_fills_gaps(write):
    text = k7((0, 0, 1, "[11]", 0.8), (0, 0, 1, "[12]", 0), (0, 0, 1, "[11;12]", 0.8), (0, 1, 0, "[11;12]", 0.3))
    assert rows(write(text.replace("channel,", "channels,"))) == [[0, "0", "1", 0.4], [0, "1", "0", 0.3]]


@given(
    st.dictionaries(
        st.tuples(st.integers(1, 6), st.just(0), st.integers(1, 2), st.integers(11, 13)),
        st.sampled_from([0, 0.25, 0.9, 1]),
    )
)
@pytest.mark.slow
def test_hopping_delivers_the_mean_of_each_channels_latest_rate(tmp_path_factory, rates):
    samples = [(0, 0, 1, 11, 0), *sorted((*key, pdr) for key, pdr in rates.items())]
    path = tmp_path_factory.mktemp("trace") / "a.k7"
    path.write_text(k7(*samples))
    trace, channels = read_trace(path), {sample[3] for sample in samples}
    for now in range(7):
        for (_, target), delivery in delivery_at(trace, now).items():
            total = 0
            for channel in channels:
                own = [(time, pdr) for time, _, to, on, pdr in samples if (str(to), on) == (target, channel)]
                past = [pdr for time, pdr in own if time <= now]
                total += past[-1] if past else own[0][1] if own else 0
            assert delivery == pytest.approx(total / len(channels))


@pytest.mark.slow
def test_grenoble_delivers_the_share_of_packets_that_were_heard(shared):
    path = shared / "public/links/grenoble.k7.gz"
    recorded = pd.read_csv(path, skiprows=1, dtype={"src": str, "dst": str})
    # Every node sent 19 bursts on each of 16 channels.
    heard = recorded.groupby(["src", "dst"]).pdr.sum() / (19 * 16)
    trace = read_trace(path)
    assert trace.time.is_monotonic_increasing
    end = trace.time.max()
    span = trace.groupby(["source", "target"]).time.shift(-1).fillna(end) - trace.time
    replayed = (trace.delivery * span).groupby([trace.source, trace.target]).sum() / end
    assert len(replayed) == 477
    assert replayed.mean() == pytest.approx(heard.mean(), abs=0.001)
    # The first and the last of a channel's 19 measurements hold for longer or shorter than the others.
    assert abs(replayed.to_numpy() - heard.to_numpy()).max() < 1 / 19
    assert replayed["0", "42"] == pytest.approx(0.937336, abs=0.01)
    assert nx.diameter(nx.Graph(list(replayed.index))) == 8


def test_grenoble_2017_ends_at_its_last_rates_on_all_16_channels(shared):
    path = shared / "public/links/grenoble_2017.k7.gz"
    recorded = pd.read_csv(path, skiprows=1, dtype={"src": str, "dst": str}).query("channels.str.len() == 4")
    latest = recorded.groupby(["src", "dst", "channels"]).pdr.last().groupby(["src", "dst"]).sum() / 16
    trace = read_trace(path)
    final = delivery_at(trace, trace.time.max())
    assert (len(final), trace.time.max()) == (2450, 6180)
    assert final.to_numpy() == pytest.approx(latest.reindex(final.index, fill_value=0).to_numpy())


def test_a_node_is_gone_with_a_dropped_row_only_if_it_is_at_neither_end_of_another(write, caplog):
    assert len(rows(write("time,source,target,delivery\n0,a,c,0.5\n0,c,z,\n"))) == 1
    assert caplog.messages[0].endswith("(1 in 'delivery'). No row is left with the node 'z'.")


@pytest.mark.parametrize(("channel", "said"), [("", ""), ("12", " No row is left whose 'channel' is '12'.")])
def test_a_channel_that_is_gone_is_named_unless_it_is_blank(write, caplog, channel, said):
    rows(write(f"time,source,target,channel,delivery\n0,a,b,11,0.5\n1,a,b,{channel},\n"))
    assert caplog.messages[0].endswith(f"(1 in 'delivery').{said}")
