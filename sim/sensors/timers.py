"""What a sensor does later: when a timer runs out, or when it has finished computing. Times are ticks."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import simpy

from models.arrays import Ints
from models.channel.steps import NEVER
from models.draws import uniforms
from sim.clock import Phase
from sim.sensors.mail import Mail

Action = Callable[[Ints], object]


class Timer:
    """What `Sensor.after` returns."""

    def __init__(self, sensor: int, action: Action, computes: bool) -> None:
        self._sensor, self._action, self._computes = sensor, action, computes
        self._due = self._meant = NEVER  # when it is to ring, and when it would have with its sensor running
        self._cancelled = False

    def cancel(self) -> None:
        """Do not call the function after all. Once it has been called, this does nothing."""
        self._cancelled = True


class Timers:
    """While a sensor is down its timers run on, but it acts on them only once it is back. Its computing pauses.

    `busy` has how many computations each sensor has yet to finish, and `computes` whether it has ever begun one.
    """

    def __init__(self, mail: Mail) -> None:
        self._mail, self._world, plan = mail, mail.world, mail.plan
        count, self._cast, self._nodes = len(plan.nodes), plan.cast, np.array(plan.nodes)
        self.busy, self.computes = np.zeros(count, dtype=np.int64), np.zeros(count, dtype=bool)
        self._free_at = np.zeros(count, dtype=np.int64)
        self._instant = not (self._cast.compute_time.any() or self._cast.compute_jitter.any())
        self._keys = self._world.randomness.keys("computing", [] if self._instant else plan.stations.sites.names)
        self._pending: dict[int, dict[Timer, None]] = defaultdict(dict)  # by sensor, in the order of setting
        self._due: dict[int, list[Timer]] = {}
        self._down_since: dict[int, int] = {}

    def after(self, sensor: int, delay: int, action: Action) -> Timer:
        """Set a timer."""
        self._mail.check_may_act()
        return self._set(Timer(sensor, action, False), self._world.clock.now + delay)

    def compute(self, sensors: Ints, steps: int, action: Action) -> None:
        """Have sensors compute, after what they have begun already. Those that end together act together."""
        self._mail.check_may_act()
        self.computes[sensors], now = True, self._world.clock.now
        if self._world.medium.work_costs:
            self._world.compute(self._nodes[sensors].repeat(steps))
        if self._instant:
            action(sensors)
            return
        starts = np.maximum(self._free_at[sensors], [self._down_since.get(each, now) for each in sensors.tolist()])
        each = self._cast.compute_time[sensors] + self._cast.compute_jitter[sensors] * uniforms(
            self._keys[sensors], starts
        )
        self._free_at[sensors] = ends = np.minimum(starts + (each * steps).round(), self._world.end + 1).astype(
            np.int64
        )
        at_once = (ends == now) & (self.busy[sensors] == 0)
        for sensor, end in zip(sensors[~at_once].tolist(), ends[~at_once].tolist(), strict=True):
            self.busy[sensor] += 1
            self._set(Timer(sensor, action, True), end)
        if at_once.any():
            action(sensors[at_once])

    def stop(self, sensor: int, lose_state: bool) -> None:
        """A sensor goes down."""
        self._down_since.setdefault(sensor, self._world.clock.now)
        if lose_state:
            for timer in self._pending.pop(sensor, ()):
                timer.cancel()
            self.busy[sensor] = self._free_at[sensor] = 0

    def start(self, sensor: int) -> None:
        """It is back."""
        now = self._world.clock.now
        pause = now - self._down_since.pop(sensor, now)
        self._free_at[sensor] += pause
        for timer in list(self._pending.get(sensor, ())):
            if timer._computes:
                self._set(timer, timer._meant + pause)
            elif timer._due < now:
                self._set(timer, timer._meant)

    def _set(self, timer: Timer, tick: int) -> Timer:
        due = max(tick, self._world.clock.now)
        timer._meant, timer._due, self._pending[timer._sensor][timer] = tick, due, None
        if due <= self._world.end:
            if due not in self._due:
                self._world.clock.at(due, Phase.DEADLINE).callbacks.append(self._ring)
            self._due.setdefault(due, []).append(timer)
        return timer

    def _ring(self, event: simpy.Event) -> None:
        tick = self._world.clock.now
        rung = [timer for timer in self._due.pop(tick) if timer._due == tick and timer._sensor not in self._down_since]
        # A sensor's first timer goes with the others' first, so that each keeps its own order.
        turns: dict[int, int] = defaultdict(int)
        together: dict[tuple[int, Action], list[Timer]] = defaultdict(list)
        for timer in sorted(dict.fromkeys(rung), key=lambda timer: timer._meant):
            together[turns[timer._sensor], timer._action].append(timer)
            turns[timer._sensor] += 1
        for (_, action), timers in sorted(together.items(), key=lambda entry: entry[0][0]):
            sensors = []
            for timer in timers:
                self._pending[timer._sensor].pop(timer, None)
                if not timer._cancelled:
                    self._mail.answer_queries(timer._sensor)
                    self.busy[timer._sensor] -= timer._computes
                    sensors.append(timer._sensor)
            if sensors:
                action(np.sort(sensors))
