"""A radio with a SimPy process for every frame, message and battery. It carries plain traffic.

Each receiver keeps a log of all signals, and judges a frame from that. It shares with the product the radio's figures,
the slots and the keys.
"""

import math
from collections import Counter
from types import SimpleNamespace

import numpy as np
import simpy

from tests.reference.network import PacketNetwork, subkey, uniform

FAULT, BATTERY, END, FALL, ARRIVE, OVER, WINDOW, SOURCE, TIMER, START, RISE = range(1, 12)
ORDERS = 2**32
ALOHA, CSMA, TDMA = range(3)


def bit_error_rate(ratio):
    terms = ((-1) ** k * math.comb(16, k) * math.exp(20 * ratio * (1 / k - 1)) for k in range(2, 17))
    return 8 / 15 / 16 * sum(terms)


class RadioNetwork(PacketNetwork):
    def __init__(self, plan):
        super().__init__(plan)
        self.plan, self.on_change = plan.timetable.medium.radio, self.fault
        self.radio, self.traffic = self.plan.figures, Counter()
        self.nodes = [self.new_node(n, plan.timetable.medium.batteries.get(n)) for n in range(len(self.wiring.names))]
        for number, source in enumerate((part := plan.parts[0]).sources):
            to = None if source["route"] < 0 else part.destinations[source["route"]]
            self.env.process(self.source(number, source, int(part.first[number]), to))

    def new_node(self, number, battery):
        node = SimpleNamespace(number=number, battery=battery, held=False, empty=False, asleep=False, started=0)
        node.queue, node.serving, node.frame, node.awaited, node.locked, node.signals = [], None, None, None, None, []
        node.deaf_until = node.silent_until = node.free_at = node.settled = 0
        node.spent, node.deaths, node.changed = Counter(), [], self.env.event()
        if battery:
            node.charge = battery.capacity
            self.env.process(self.drain(node))
        toggles, first = self.plan.toggles
        self.env.process(self.sleep(node, toggles[first[number] : first[number + 1]].tolist()))
        return node

    def run(self):
        self.env.run(self.at(self.end, OVER))
        for node in self.nodes:
            self.settle(node)
        return +self.counts + Counter(in_flight=len(self.open))

    # Lives and energy.

    def fault(self, number, outage):
        node = self.nodes[number]
        node.held, self.up[number] = not self.up[number], not (node.held or node.empty)
        self.switch(node)

    def switch(self, node):
        self.settle(node)
        was, up = self.up[node.number], not (node.held or node.empty)
        self.up[node.number] = up
        if up and not was:
            node.started = self.now
        if was and not up:
            node.locked = node.awaited = None
            if frame := node.frame:
                frame.cut, node.frame, node.deaf_until = True, None, self.now
                frame.stopped.succeed()
            if node.queue:
                node.serving.interrupt()
            while node.queue:
                self.give_up(node.queue.pop(0), "node_down")

    def powers(self, node):
        if not self.up[node.number]:
            return {}
        sending = node.frame and node.frame.on_air
        state = "send" if sending else "receive" if node.locked else "sleep" if node.asleep else "listen"
        return {state: getattr(self.plan.settings.draw, state), "idle": node.battery.idle if node.battery else 0}

    def settle(self, node):
        time, node.settled = (self.now - node.settled) / 1e9, self.now
        for use, power in self.powers(node).items():
            node.spent[use] += power * time
        if battery := node.battery:
            node.charge = min(
                battery.capacity, node.charge + time * (battery.harvest - sum(self.powers(node).values()))
            )
            node.changed, changed = self.env.event(), node.changed
            changed.succeed()

    def drain(self, node):
        battery = node.battery
        while True:
            if node.empty:
                gap, rate = battery.restart * battery.capacity - node.charge, battery.harvest
            else:
                gap, rate = node.charge, sum(self.powers(node).values()) - battery.harvest
            tick = node.settled + max(1, round(gap / rate * 1e9)) if rate > 0 else self.end
            due = self.at(tick, BATTERY, node.number) if tick < self.end else self.env.event()
            if due in (yield due | node.changed):
                self.settle(node)
                node.empty = not node.empty
                if node.empty:
                    node.charge = 0.0
                    node.deaths.append(self.now / 1e9)
                self.switch(node)

    def sleep(self, node, toggles):
        node.asleep = bool(toggles)
        for start in range(0, self.end + 1, self.plan.cycle) if toggles else ():
            for tick in toggles:
                yield self.at(start + tick, WINDOW, node.number)
                self.settle(node)
                node.asleep, node.locked = not node.asleep, None

    # Messages.

    def source(self, number, source, tick, to):
        node, size, every, wait = int(source["node"]), int(source["size"]), int(source["every"]), tick
        for made in range(10**9):
            wait = int(-math.log(1 - uniform(source["key"], made)) * every) if source["poisson"] else wait
            if self.now + wait >= self.end:
                return
            yield self.at(self.now + wait, SOURCE, number)
            wait, links = every, [link for (a, _), link in self.wiring.link_between.items() if a == node]
            links = [
                link for link in links if not self.wiring.missing[link] and self.length(link) < self.wiring.reach[link]
            ]
            if not self.up[node] or (to is None and not links):
                self.traffic["missed"] += 1
            elif to is None:
                self.traffic["offered"] += len(links)
                self.hand_over(node, links, size, self.now, None)
            else:
                self.traffic["offered"] += 1
                self.route(node, to, size, self.now)

    def transmit(self, a, b, size, deliver, since=None):
        if self.now < self.end:
            self.hand_over(a, [self.wiring.link_between[a, b]], size, None, deliver)

    def route(self, node, destination, size, born, since=None):
        super().route(node, destination, size, born if callable(born) else lambda: self.arrived(born))

    def arrived(self, born):
        self.traffic.update(arrived=1, delay=self.now - born)

    def hand_over(self, sender, links, size, born, deliver):
        node, most = self.nodes[sender], self.radio.max_payload
        parcel = SimpleNamespace(packets=[], frames=[], acked=bool(deliver and self.radio.retries), draws=0)
        parcel.loads = [min(most, size - start) for start in range(0, size, most)]
        for link in links:
            key = subkey(subkey(self.wiring.records[link]["key"], self.now), self.handed[link, self.now])
            self.handed[link, self.now] += 1
            self.counts["sent"] += 1
            self.open.add(serial := self.counts["sent"])
            self.note(serial, sender, self.wiring.target[link], size)
            packet = SimpleNamespace(serial=serial, link=link, key=key, got=0, cause=None)
            packet.to, packet.deliver = int(self.wiring.target[link]), deliver or (lambda: self.arrived(born))
            parcel.packets.append(packet)
        if len(node.queue) > self.radio.queue:
            return self.give_up(parcel, "queue_full")
        node.queue.append(parcel)
        if len(node.queue) == 1:
            node.serving = self.env.process(self.serve(node))

    def give_up(self, parcel, cause):
        for packet in parcel.packets:
            packet.cause = cause if cause and (parcel.acked or not packet.cause) else packet.cause

        def when_the_air_is_quiet():
            while left := [frame for frame in parcel.frames if frame.is_alive]:
                yield left[0]
            for packet in parcel.packets:
                if packet.got < len(parcel.loads):
                    self.close(packet.serial, packet.cause or "collision")

        self.env.process(when_the_air_is_quiet())

    def arrive(self, packet, tick):
        yield self.at(tick, ARRIVE, packet.serial)
        self.close(packet.serial, "delivered" if self.up[packet.to] else "node_down")
        if self.up[packet.to]:
            packet.deliver()

    # Access.

    def serve(self, node):
        try:
            while node.queue:
                cause = yield from self.send_parcel(node, node.queue[0])
                self.give_up(node.queue.pop(0), cause)
        except simpy.Interrupt:
            pass

    def send_parcel(self, node, parcel):
        for fragment, load in enumerate(parcel.loads):
            for attempt in range(self.radio.retries + 1):
                if not (yield from self.wait_for_the_channel(node, parcel, int(self.plan.air_times[load]), attempt)):
                    return "channel_busy"
                start = self.now + (self.radio.turnaround if self.radio.access == CSMA else 0)
                yield self.commit(node, parcel, fragment, attempt, start, None).sent
                if not parcel.acked:
                    break
                node.awaited = parcel, fragment, (ack := self.env.event())
                yield ack | self.at(self.now + self.ack_wait(node, parcel), TIMER, node.number)
                node.awaited = None
                if ack.triggered:
                    break
            else:
                return None
            node.free_at = self.now + self.radio.spacing

    def ack_wait(self, node, parcel):
        return self.radio.ack_wait + 2 * self.travel(node.number, parcel.packets[0].to)

    def wait_for_the_channel(self, node, parcel, air_time, attempt):
        radio, plan, busy = self.radio, self.plan, 0

        def after_backing_off(tick):
            period, exponent = radio.backoff_period, radio.first_exponent + busy
            if radio.access == ALOHA and attempt:
                period, exponent = max(period, air_time), radio.first_exponent + attempt - 1
            elif radio.access != CSMA:
                return tick
            parcel.draws += 1
            draw = uniform(subkey(parcel.packets[0].key, -1), parcel.draws - 1)
            return tick + period * int(draw * 2 ** min(exponent, radio.last_exponent))

        tick = after_backing_off(max(self.now, node.free_at, node.silent_until))
        while True:
            yield self.at(tick, TIMER, node.number)
            needed = air_time + (self.ack_wait(node, parcel) if parcel.acked else 0)
            needed += radio.sense_time + radio.turnaround if radio.access == CSMA else 0
            into = (self.now - int(plan.opens[node.number])) % plan.cycle if plan.cycle else 0
            if node.silent_until > self.now:
                tick = node.silent_until
            elif node.frame and radio.access != CSMA:
                tick = max(node.deaf_until, self.now + 1)
            elif plan.cycle and (into + needed > plan.span or self.now < plan.opens[node.number]):
                tick = after_backing_off(self.now - into + plan.cycle)
            elif radio.access != CSMA or (yield from self.is_clear(node)):
                return True
            elif (busy := busy + 1) > radio.backoffs:
                return False
            else:
                tick = after_backing_off(self.now)

    def is_clear(self, node):
        since = self.now
        yield self.at(since + self.radio.sense_time, TIMER, node.number)
        moments = [self.now, *(signal.start for signal in node.signals if signal.start >= since)]
        loudest = max(sum(signal.gain for signal in self.signals_at(node, moment)) for moment in moments)
        return loudest < self.radio.busy and not node.locked and node.deaf_until <= since

    # Frames.

    def commit(self, node, parcel, fragment, attempt, start, acknowledges):
        radio, load = self.radio, parcel.loads[fragment]
        frame = SimpleNamespace(sender=node, parcel=parcel, fragment=fragment, attempt=attempt, ack=acknowledges)
        frame.size, frame.start = radio.ack_size if frame.ack else radio.overhead + load, start
        frame.end = start + (radio.ack_time if frame.ack else int(self.plan.air_times[load]))
        frame.cut, frame.on_air, frame.stopped, frame.sent = False, False, self.env.event(), self.env.event()
        self.settle(node)
        node.frame, node.locked, node.deaf_until = frame, None, frame.end + radio.turnaround
        parcel.frames.append(self.env.process(self.send_frame(frame)))
        return frame

    def send_frame(self, frame):
        node, radio = frame.sender, self.radio
        yield self.at(frame.start, START, node.number)
        if frame.cut:
            return
        self.settle(node)
        frame.on_air, node.silent_until = True, frame.end + int((frame.end - self.now) * radio.silence)
        self.counts.update(bytes=frame.size, retries=frame.attempt > 0 and not frame.ack)
        frame.fates = {}
        for packet in frame.parcel.packets:
            key, link = subkey(packet.key, 128 * frame.fragment + frame.attempt), packet.link
            key, link = (subkey(key, 6), self.wiring.reverse[link]) if frame.ack else (key, link)
            frame.fates[self.wiring.target[link]] = (
                packet,
                key,
                self.channel(link, frame.size, key),
                self.flight(link, key),
            )
        frame.off = self.env.event()
        first = self.plan.hearers.first
        for hearer in range(len(self.nodes)):
            if hearer in self.plan.hearers.nodes[first[node.number] : first[node.number + 1]]:
                frame.parcel.frames.append(self.env.process(self.pass_by(frame, self.nodes[hearer])))
            else:
                assert hearer == node.number or self.gain(node.number, hearer) == 0
        yield (end := self.at(frame.end, END, node.number)) | frame.stopped
        frame.off.succeed()
        if not frame.cut:
            self.settle(node)
            node.frame = None
            frame.sent.succeed()
        yield end

    def pass_by(self, frame, node):
        sender, radio = frame.sender.number, self.radio
        signal, way = (
            SimpleNamespace(gain=self.gain(sender, node.number), end=math.inf),
            self.travel(sender, node.number),
        )
        frame.off.callbacks.append(lambda _: setattr(signal, "leaves", self.now + way))
        if radio.ticks_per_metre:
            yield self.at(self.now + way, RISE, sender * 1000 + node.number)
        signal.start, earlier = self.now, self.signals_at(node, self.now)
        node.signals = [old for old in node.signals if old.end > self.now - 30 * 10**9] + [signal]
        if signal.gain >= radio.min_snr + radio.min_sir * sum(old.gain for old in earlier if old.start < self.now):
            listens = self.up[node.number] and not node.asleep and node.deaf_until <= self.now
            if node.locked.start == self.now and signal.gain > node.locked.gain if node.locked else listens:
                self.settle(node)
                node.locked = signal
        yield frame.off
        if radio.ticks_per_metre:
            yield self.at(signal.leaves, FALL, sender * 1000 + node.number)
        if node.number in frame.fates:
            packet, key, cause, flight = frame.fates[node.number]
            cause = "node_down" if frame.cut else cause or self.reception(frame, node, signal, uniform(key, 5))
            self.take_ack(frame, node, packet, cause) if frame.ack else self.take(frame, node, packet, cause, flight)
        signal.end = self.now
        if node.locked is signal:
            self.settle(node)
            node.locked = None

    def take(self, frame, node, packet, cause, flight):
        parcel, turned = frame.parcel, self.now + self.radio.turnaround
        if cause:
            packet.cause = cause if parcel.acked or frame.fragment == packet.got else packet.cause
            return
        if parcel.acked:
            packet.cause = "channel_busy"
            if node.silent_until <= turned:
                self.commit(node, parcel, frame.fragment, frame.attempt, turned, packet)
        if frame.fragment == packet.got:
            packet.got += 1
            if packet.got == len(parcel.loads):
                self.env.process(self.arrive(packet, self.now + flight))

    def take_ack(self, frame, node, packet, cause):
        if node.awaited and node.awaited[0] is frame.parcel and node.awaited[1] == frame.fragment:
            if cause:
                packet.cause = cause
            else:
                node.awaited[2].succeed()

    def reception(self, frame, node, signal, draw):
        radio = self.radio
        if node.locked is signal and draw < self.chance(node, signal, node.signals):
            return None
        if not self.up[node.number] or node.started > signal.start:
            return "node_down"
        if signal.gain < radio.min_snr or draw >= self.chance(node, signal, [signal]):
            return "distance"
        return "half_duplex" if node.deaf_until > signal.start or node.asleep else "collision"

    def chance(self, node, signal, log):
        radio, chance = self.radio, 1.0
        edges = sorted({t for other in log for t in (other.start, other.end) if signal.start <= t < self.now})
        for start, end in zip(edges, [*edges[1:], self.now], strict=True):
            others = [other.gain for other in log if other is not signal and other.start <= start < other.end]
            if not radio.capture and any(gain >= radio.min_snr for gain in others):
                return 0.0
            if radio.bits_per_tick:
                chance *= (1 - bit_error_rate(signal.gain / (1 + sum(others)))) ** ((end - start) * radio.bits_per_tick)
            elif signal.gain < radio.min_snr + radio.min_sir * sum(others):
                return 0.0
        return chance

    def signals_at(self, node, tick):
        return [signal for signal in node.signals if signal.start <= tick < signal.end]

    def metres(self, a, b):
        tracks = self.wiring.tracks
        here = tracks.positions[min(self.now // tracks.step, len(tracks.positions) - 1)]
        return math.dist(here[a], here[b])

    def travel(self, a, b):
        return int(self.metres(a, b) * self.radio.ticks_per_metre)

    def gain(self, a, b):
        path, metres = self.radio.path, self.metres(a, b)
        level = path.budget - 10 * path.exponent * math.log10(max(metres, 1)) - path.absorption * metres
        return float(np.float32(10 ** (level / 10))) if level >= path.floor else 0.0
