"""The global dataset, and the process that learns a new policy from it whenever a trigger fires."""

from collections.abc import Callable, Sequence

from models.arrays import Floats
from models.fastlas import LearningError, TaskError
from models.policy.dataset import GlobalDataset, Points
from models.policy.language import Language
from models.policy.learning import Learned, is_out_of_reach, learn, learn_short
from models.policy.policy import Policy
from models.policy.triggers import Triggers
from sim.clock import Clock, Phase, Process, ticks
from sim.coalition.backends import Embedded
from sim.coalition.cases import Request, Retraining, Witness
from sim.coalition.policy_settings import MOST_RULES, PolicySettings

# Where the search for short policies stands in for FastLAS, it gets the work limit divided by this.
_SAVING = 10


class Trainer:
    """`policy` is the last that was learned, unless a crash has lost it."""

    policy: Policy | None
    dataset: GlobalDataset
    _triggers: Triggers

    def __init__(
        self, settings: PolicySettings, language: Language, clock: Clock, witness: Witness, pay: Callable[[], None]
    ) -> None:
        self._pay = pay  # for a training, as it starts
        self.settings, self.language, self.clock, self.witness = settings, language, clock, witness
        self._backend = settings.backend.build()
        self.subscribers: list[Callable[[Policy], None]] = []  # told of each new policy
        self._running, self._versions = True, 0
        self._news, self._stopped = clock.env.event(), clock.env.event()
        self._attempt: Retraining | None = None
        self._forget()

    def adopt(self, policy: Policy) -> None:
        """Serve a policy from an earlier run, as if it had been learned."""
        self.policy, self._versions = policy, policy.version
        self.witness.serving(policy)

    def add(self, request: Request, weights: Floats, differs: bool, blind: Sequence[int] = ()) -> None:
        """Take a vote, whether the policy in service differs from it, and the labels that it could not go to."""
        self.dataset.add(request.features, weights, blind, request.number)
        self._triggers.observe(len(weights), differs)
        self._wake()

    def stop(self, lose_state: bool) -> None:
        """The agent goes down, which ends a retrain."""
        self._running = False
        if attempt := self._attempt:
            attempt.end, attempt.error, self._attempt = self.clock.now, "The policy agent went down.", None
            self._stopped.succeed()
        if lose_state:
            self._forget()
            self.witness.serving(None)

    def start(self) -> None:
        """The agent is back."""
        self._running = True
        self._wake()

    def retrain(self) -> Process:
        """Wait for a trigger, take the time that learning takes, learn, and cool down."""
        time, cooldown = self.settings.learning_time, ticks(self.settings.retrain.cooldown)
        while True:
            while not self._running or not (cause := self._triggers.cause()):
                self._news = self.clock.env.event()
                yield self._news
            points = self.dataset.points()
            cause = "start" if cause == "disagreement" and self.policy is None else cause
            attempt = self._attempt = Retraining(cause, self.clock.now, len(self.dataset))
            used = self._triggers.examples
            self.witness.retraining(attempt)
            self._pay()
            finish = self.clock.now + ticks(time.fixed + time.per_example * points.weights.size)
            self._stopped = self.clock.env.event()
            yield self._stopped | self.clock.at(finish, Phase.DEADLINE)
            if attempt.end is not None:
                continue
            try:
                attempt.learned = self._learn(points)
            except (LearningError, TaskError) as error:
                attempt.error = str(error)
            else:
                self._versions += 1
                self.witness.learned_from(points)
                self.policy = attempt.learned.policy
                self.witness.serving(self.policy)
                for subscriber in self.subscribers:
                    subscriber(self.policy)
            attempt.end, self._attempt = self.clock.now, None
            self._triggers.finish(used)
            yield self.clock.at(self.clock.now + cooldown, Phase.DEADLINE)

    def _learn(self, points: Points) -> Learned:
        settings, version = self.settings, self._versions + 1
        most, limit, backend = settings.max_rules, settings.work_limit, settings.backend
        may_give_way = isinstance(backend, Embedded) and backend.out_of_reach == "short"
        if not most and may_give_way and limit and is_out_of_reach(self.language, points, limit):
            most, limit = MOST_RULES, limit // _SAVING
        if most:
            return learn_short(self.language, points, most, limit, version=version, abstains=settings.abstain)
        return learn(self.language, points, self._backend, version=version, abstains=settings.abstain)

    def _forget(self) -> None:
        retrain, memory = self.settings.retrain, self.settings.dataset
        self.policy = None
        self.dataset = GlobalDataset(self.settings.features, memory.window, memory.half_life)
        self._triggers = Triggers(retrain.batch, **(retrain.disagreement.model_dump() if retrain.disagreement else {}))

    def _wake(self) -> None:
        if not self._news.triggered:
            self._news.succeed()
