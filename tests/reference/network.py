"""A transport with a SimPy process for every packet, which looks at the world only as it is at the time.

It shares with the product only the links' settings and keys, and the raw intervals of the faults. It looks ahead
in one place, as the model says: an acknowledgement is ideal, so a sender knows at once whether to retry.
"""

import math
from collections import Counter, defaultdict

import simpy

from models.channel.link import Fate

MASK = 2**64 - 1
SENT_OUT, FAULT, START, QUERY, DELIVERY, DEADLINE, END, RECOVERY, SAMPLE = range(9)
ORDERS = 2**32  # within a phase, by order of handing over or of sensor


def subkey(key, number):
    state = (int(key) + 0x9E3779B97F4A7C15 * (number + 1)) & MASK
    state = ((state ^ (state >> 30)) * 0xBF58476D1CE4E5B9) & MASK
    state = ((state ^ (state >> 27)) * 0x94D049BB133111EB) & MASK
    return state ^ (state >> 31)


def uniform(key, number):
    return (subkey(key, number) >> 11) / 2**53


def in_burst(link, tick):
    clock = tick * float(link["burst_redraws"])
    for cell in range(math.floor(clock), -1000, -1):
        key, point, draw = subkey(link["burst_key"], cell), cell + 1.0, 0
        while (point := point + math.log(1 - uniform(key, draw))) >= cell:
            if point <= clock:
                return uniform(key, draw + 1) < link["burst_rate"]
            draw += 2


class PacketNetwork:
    def __init__(self, plan):
        self.env, self.timetable, self.wiring = simpy.Environment(), plan.timetable, plan.timetable.wiring
        self.end, self.header = self.wiring.layout.end, int(plan.scenario.network.header)
        self.counts, self.open, self.handed = Counter(), set(), Counter()
        self.packets = {}  # by number: when it was sent, its two ends, its size, its fate, and when it met that
        self.waiting, self.last_in_line = Counter(), {}
        self.up, self.went_down = defaultdict(lambda: True), defaultdict(lambda: -1)
        self.crash = defaultdict(self.env.event)
        self.on_change = lambda node, outage: None
        for node in range(len(self.wiring.names)):
            self.env.process(self.live(node))

    @property
    def now(self):
        return self.env.now // (16 * ORDERS)

    def at(self, tick, phase, order=0):
        return self.env.timeout(max(0, (tick * 16 + phase) * ORDERS + order - self.env.now))

    def run(self):
        self.env.run(self.at(self.end, END))
        return +self.counts + Counter(in_flight=len(self.open))

    def live(self, node):
        for outage in self.timetable.lives.outages(node):
            yield self.at(outage.start, FAULT)
            self.up[node], self.went_down[node] = False, self.now
            self.crash.pop(node, self.env.event()).succeed()
            self.on_change(node, outage)
            yield self.at(outage.end, FAULT)
            self.up[node] = True
            self.on_change(node, outage)

    def transmit(self, a, b, numbers, deliver, *, phase=DELIVERY, reply_to=None, since=None, deadline=math.inf):
        if self.now >= self.end:
            return
        link = self.wiring.link_between[a, b]
        index = self.handed[link, self.now] if reply_to is None else -2 - reply_to
        self.handed[link, self.now] += reply_to is None
        self.counts["sent"] += 1
        self.open.add(packet := self.counts["sent"])
        self.note(packet, a, b, self.header + 8 * numbers)
        places = self.wiring.records[link]["ring_size"]
        if places and self.waiting[link] >= places:
            return self.close(packet, "queue_full")
        before, mine = None, self.env.event()
        if places:
            self.waiting[link] += 1
            before, self.last_in_line[link] = self.last_in_line.get(link), mine
        key = subkey(subkey(self.wiring.records[link]["key"], self.now), index)
        since = self.now if since is None else since

        def arrive(tick):
            yield self.at(tick, phase, packet)
            if not self.up[b]:
                self.close(packet, "node_down")
            elif self.went_down[b] > since:
                self.close(packet, "stale")
            elif self.now > deadline:
                self.close(packet, "late")
            else:
                self.close(packet, "delivered")
                deliver()

        def send(crash):
            if before:
                yield before
            yield from self.attempts(packet, link, self.header + 8 * numbers, key, crash, arrive)
            self.waiting[link] -= bool(places)
            mine.succeed()

        self.env.process(send(self.crash[a]))

    def attempts(self, packet, number, size, key, crash, arrive):
        link, start = self.wiring.records[number], self.now
        for attempt in range(link["retries"] + 1):
            yield self.at(start, START) | crash
            if crash.triggered:
                return self.close(packet, "node_down")
            if self.now >= self.end:
                return
            self.counts["bytes"] += size
            self.counts["retries"] += attempt > 0
            draws = subkey(key, attempt)
            cause, flight = self.channel(number, size, draws), self.flight(number, draws)
            yield self.at(start + int(size * link["ticks_per_byte"] + 0.5), SENT_OUT) | crash
            if crash.triggered:
                return self.close(packet, "node_down")
            arrival = max(start + 1, self.now + flight)
            unheard = any(o.start <= arrival < o.end for o in self.timetable.lives.outages(int(link["target"])))
            if attempt == link["retries"] or not (cause or unheard):
                return self.close(packet, cause) if cause else self.env.process(arrive(arrival))
            start = self.now + int(link["retry_after"])

    def note(self, packet, a, b, size, fate="in_flight"):
        self.packets[packet] = [self.now, self.wiring.names[a], self.wiring.names[b], size, fate, None]

    def close(self, packet, fate):
        self.packets[packet][4:] = fate, self.now
        self.open.remove(packet)
        self.counts[fate] += 1

    def length(self, number):
        return self.wiring.lengths(self.now // self.wiring.tracks.step)[number]

    def cut(self, number):
        causes = [cause for start, end, cause in self.timetable.cuts.spans.get(number, []) if start <= self.now < end]
        return Fate(min(causes)).name.lower() if causes else None

    def traced_loss(self, number):
        ticks, losses = self.timetable.cuts.traced.get(number, ([0], [0]))
        return [losses[0], *(loss for tick, loss in zip(ticks, losses, strict=True) if tick <= self.now)][-1]

    def channel(self, number, size, key):
        link = self.wiring.records[number]
        if cause := self.cut(number):
            return cause
        if link["burst_rate"] and in_burst(link, self.now):
            return "burst"
        if link["half_distance"]:
            beyond = (self.length(number) - link["half_distance"]) / link["distance_width"]
            if uniform(key, 2) < (1 + math.tanh(beyond / 2)) / 2:
                return "distance"
        if uniform(key, 3) >= math.exp(link["log_byte_intact"]) ** size:
            return "bit_error"
        if uniform(key, 4) < self.traced_loss(number):
            return "trace"
        return "random" if uniform(key, 1) < link["loss"] else None

    def flight(self, number, key):
        link = self.wiring.records[number]
        travel = int(self.length(number) * link["ticks_per_metre"]) if link["far"] else 0
        return int(link["latency"]) + int(uniform(key, 0) * link["jitter"]) + travel

    def route(self, node, destination, numbers, deliver, since=None):
        since = self.now if since is None else since
        toward, frontier = {destination: None}, [destination]
        for nearer in frontier:
            for (a, b), link in self.wiring.link_between.items():
                works = self.up[a] and self.up[b] and not self.cut(link) and self.traced_loss(link) < 1
                if b == nearer and a not in toward and works:
                    toward[a] = b
                    frontier.append(a)
        hop = toward.get(node, destination)
        if hop != destination:
            self.transmit(node, hop, numbers, lambda: self.route(hop, destination, numbers, deliver, since))
        elif (node, hop) in self.wiring.link_between:
            self.transmit(node, hop, numbers, deliver, since=since)
        elif self.now < self.end:
            self.counts.update(["sent", "no_route"])
            self.note(self.counts["sent"], node, destination, self.header + 8 * numbers, "no_route")
