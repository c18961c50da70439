"""How a fleet is scored: error, constraint violation, model order and exchanges."""

import math
from typing import Any

import numpy as np

from models.arrays import Floats, Ints
from sim.clock import seconds
from sim.recording.record import Record
from sim.sensors.coverage import NOBODY, Coverage
from sim.sensors.final_models import FinalModels
from sim.sensors.lateness import warn_if_often_late
from sim.sensors.metrics import score_name
from sim.sensors.process import FleetProcess
from sim.sensors.rounds import COMPLETED, EXCHANGES, OVERFLOW, UPDATES, Tally
from sim.sensors.scoring import SharedRows, row_scores, site_scores, truth
from sim.settings.warning import warn


class FleetProbe:
    """Records a fleet's metrics under `prefix`. Means are over the running sensors, except those of sites."""

    def __init__(self, fleet: FleetProcess, prefix: str = "sensors") -> None:
        self.fleet, self.plan, self.model, self.prefix = fleet, fleet.plan, fleet.model, prefix
        self._nodes = np.array(self.plan.nodes)
        named = zip(self.plan.stations.sites.names, self.plan.nodes, strict=True)
        self._diverged = {name: fleet.world.diverged[node] for name, node in named if node in fleet.world.diverged}
        self.score, self._coverage = f"test_{score_name(self.plan)}", Coverage(fleet)
        self._sites = len(self._nodes) + (len(self.plan.vacant.sites.names) if self.plan.vacant else 0)
        self._shared = SharedRows(self.plan, pool) if (pool := self.plan.stations.pool) else None

    def totals(self) -> Tally:
        return Tally._make(values.copy() for values in self._tally())

    def _tally(self) -> Tally:
        """The fleet's, without its edges unless they are measured."""
        excess, samples, counts = tally = self.fleet.tally
        return tally if self.plan.settings.measure_constraints else Tally(excess[:0], samples[:0], counts)

    def measure(self, earlier: Tally, nodes: dict[str, Floats]) -> dict[str, float]:
        tally, up, updates = self._tally(), self.fleet.up, self.model.updates()
        recent = Tally._make(map(np.subtract, tally, earlier))
        each = {self.score: self._scores(), "model_order": self.model.orders()}
        for name, values in each.items():
            if name not in nodes:
                nodes[name] = np.full(len(self.fleet.world.up), np.nan)
            nodes[name][self._nodes] = np.where(up, values, np.nan)
        metrics = {
            "updates": int(tally.counts[UPDATES] if updates is None else updates),
            "running": int(np.count_nonzero(up)),
            self.score: _mean(each[self.score][up]),
            **self._site_metrics(each[self.score]),
            "model_order_mean": _mean(each["model_order"][up]),
            "violation_max": _worst(tally),
            "violation_recent": _worst(recent),
            "exchange_success": _success(tally),
            "exchange_success_recent": _success(recent),
        }
        if not self.plan.settings.measure_constraints:
            del metrics["violation_max"], metrics["violation_recent"]
        if self.plan.settings.learner._is_parametric:
            vectors = self.model.model._vectors(np.flatnonzero(up & self.plan.cast.honest))
            metrics["consensus_distance"] = _spread(vectors) if vectors is not None and len(vectors) else math.nan
        if self.plan.settings.on_divergence == "crash":
            metrics["diverged"] = sum(tick <= self.fleet.world.clock.now for tick in self._diverged.values())
        return {f"{self.prefix}.{name}": value for name, value in metrics.items()}

    def finish(self, record: Record) -> None:
        stations = self.plan.stations
        self._add_baselines(record)
        record.about[self.prefix] = {
            "count": len(self.plan.nodes),
            "learner": self.plan.settings.learner.kind_name,
            "inputs": stations.input_names,
            "outputs": stations.output_names,
            "classifies": stations.classifies,
            "units": stations.units,
            "held_out": stations.held_out,
            "score": f"{self.prefix}.{self.score}",
            "trivial_score": record.baselines[f"{self.prefix}.{self.score}"],
            "sites": self._sites,
            "site_score": f"{self.prefix}.site_{score_name(self.plan)}",
            "test_rows": sum(len(own.test.weights) for own in (stations, self.plan.vacant) if own),
        }
        if stations.pool:
            record.about[self.prefix] |= {"shared": True, "test_rows": len(stations.pool.test.weights)}
        if self.plan.settings.measure_constraints:
            self._add_edges(record)
        self._add_hub(record.about[self.prefix])
        if roles := self.plan.cast.members:
            names, settings = stations.sites.names, self.plan.settings.roles
            record.about[self.prefix]["roles"] = {
                role: {"sensors": [names[sensor] for sensor in own], "honest": settings[role].is_honest}
                for role, own in roles.items()
            }
        self.fleet.roles.warn_of_unheeded_settings()
        if any(learner._is_parametric for learner in self.fleet.roles.learners):
            self.model.model._review(np.flatnonzero(self.plan.cast.honest), self.plan.train.inputs)
        mail, key = self.fleet._mail, ".".join(map(str, self.plan.key))
        what = f"updates reached neighbours after the deadline: raise {key}.deadline and {key}.period"
        warn_if_often_late(mail.rows_late, mail.rows_arrived, what)
        if self._diverged:
            record.about[self.prefix]["diverged"] = {name: seconds(tick) for name, tick in self._diverged.items()}
            warn(self._divergence_warning())
        FinalModels(self.plan, self.model, seconds(self.fleet.world.clock.now)).add_to(record, self.prefix)

    def _add_edges(self, record: Record) -> None:
        nodes, problem, tally = self._nodes, self.plan.problem, self.fleet.tally
        if self.plan.default_tolerance and len(problem.tolerance):
            record.about[self.prefix]["default_tolerance"] = problem.tolerance[0]
        edges = {"node": nodes[problem.owner], "neighbour": nodes[problem.neighbour], "tolerance": problem.tolerance}
        violation = tally.excess / np.where(tally.samples, tally.samples, np.nan)
        record.add_table(f"{self.prefix}.edges", edges | {"violation": violation})

    def _divergence_warning(self) -> str:
        first = sorted(self._diverged, key=self._diverged.__getitem__)[:5]
        times = ", ".join(f"'{name}' at {seconds(self._diverged[name]):g} s" for name in first)
        return (
            f"{len(self._diverged):,} of {len(self._nodes):,} sensors diverged, and count as crashed from then on: "
            f"{times}{', ...' if len(self._diverged) > len(first) else '.'} Only the scores of sites still count them."
        )

    def _truth(self, owners: Ints, inputs: Floats, targets: Floats) -> Floats:
        return truth(self.plan.stations, owners, inputs, targets, seconds(self.fleet.world.clock.now))

    def _site_metrics(self, own: Floats) -> dict[str, float]:
        """The scores over all sites, given those of the sensors' own models."""
        served, vacant = self._coverage.served(), self.plan.vacant
        scores = np.r_[own, np.zeros(len(vacant.sites.names))] if vacant else own
        if unserved := len(scores) - int(np.count_nonzero(served)):
            scorers, scores = self._coverage.scorers(served), scores.copy()
            others = np.flatnonzero(scorers != np.arange(len(scorers)))
            scores[others] = self._scores_by(scorers, others, own)
        return self._of_sites(scores) | {"unserved_sites": unserved + int(self._coverage.stranded(served).sum())}

    def _of_sites(self, scores: Floats) -> dict[str, float]:
        """Their mean and their worst: of all sites, of the honest sensors', and of each role's."""
        name, cast, metrics = score_name(self.plan), self.plan.cast, dict[str, float]()
        groups = {"": scores} | ({"honest.": scores[np.flatnonzero(cast.honest)]} if cast.members else {})
        for group, own in groups.items():
            worst = (np.fmin if self.plan.stations.classifies else np.fmax).reduce(own, initial=math.nan)
            metrics |= {f"{group}site_{name}": _mean(own), f"{group}worst_site_{name}": float(worst)}
        return metrics | {f"roles.{role}.site_{name}": _mean(scores[own]) for role, own in cast.members.items()}

    def _scores_by(self, scorers: Ints, sites: Ints, own: Floats) -> Floats:
        """The scores of some sites by their scorers' models, whose scores at their own sites are `own`."""
        now = seconds(self.fleet.world.clock.now)
        if self._shared:
            return np.where(scorers[sites] == NOBODY, self._shared.trivial_score(now), own[scorers[sites]])
        return site_scores(self.plan, self.model, scorers, sites, now)

    def _shared_scores(self, shared: SharedRows) -> Floats:
        running, scores = np.flatnonzero(self.fleet.up), np.full(len(self._nodes), np.nan)
        scores[running] = shared.scores(self.model, running, seconds(self.fleet.world.clock.now))
        if (wild := running[np.isnan(scores[running])]).size:
            raise self.fleet.diverged(*wild.tolist())
        return scores

    def _scores(self) -> Floats:
        if self._shared:
            return self._shared_scores(self._shared)
        test = self.plan.test
        predictions = self.model.predict(test.owners, test.inputs)
        if not np.abs(predictions).max(initial=0) < OVERFLOW:
            wild = ~(np.abs(predictions) < OVERFLOW).all(axis=1)
            if (running := test.owners[wild & self.fleet.up[test.owners]]).size:
                raise self.fleet.diverged(*np.unique(running).tolist())
            predictions[wild] = np.nan
        targets = self._truth(test.owners, self.plan.stations.test.inputs, test.targets)
        return test.means(row_scores(self.plan.stations.classifies, predictions, targets))

    def _add_baselines(self, record: Record) -> None:
        """The scores of predicting the overall mean, or the commonest label, everywhere."""
        sites = np.arange(self._sites)
        scores = self._scores_by(np.full(self._sites, NOBODY), sites, np.zeros(len(self._nodes)))
        trivial = self._of_sites(scores) | {self.score: _mean(scores[: len(self._nodes)])}
        record.baselines |= {f"{self.prefix}.{name}": score for name, score in trivial.items() if not math.isnan(score)}

    def _add_hub(self, about: dict[str, Any]) -> None:
        """Say which sensor the others learn through, and warn if it ends the run down or out of their reach."""
        if (model := self.model.hub) is None:
            return
        name, node = self.plan.stations.sites.names[model.hub], self.plan.nodes[model.hub]
        about["hub"] = {"role": model.hub_role, "name": name, "node": node}
        served = self._coverage.served()
        cut_off = np.count_nonzero(self.fleet.up & ~served)
        if stranded := int(np.count_nonzero(self._coverage.stranded(served))):
            about["hub"]["stranded"] = stranded
            warn(
                f"No samples reach the {model.hub_role}, '{name}', from {stranded:,} of the running sensors. Every "
                f"score still credits them with its model: only {self.prefix}.unserved_sites counts them."
            )
        flattery = (
            f"{self.prefix}.{self.score} still scores {cut_off:,} of the running sensors on its model, which they "
            f"cannot reach. {about['site_score']} does not."
        )
        if not self.fleet.up[model.hub]:
            since = about["hub"]["down_since"] = seconds(self.fleet.world.downtime[node][-1][0])
            dead = (
                f"The {model.hub_role}, '{name}', is down from {since:g} s to the end, so learning through it stopped."
            )
            warn(f"{dead} {flattery}" if cut_off else dead)
        elif cut_off:
            warn(f"The run ends with sensors cut off from the {model.hub_role}, '{name}'. {flattery}")


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.sum() / len(known)) if len(known) else math.nan


def _spread(vectors: Floats) -> float:
    """The mean squared distance of rows from their mean."""
    apart = vectors - vectors.sum(axis=0) / len(vectors)
    return float(np.vdot(apart, apart)) / len(vectors)


def _worst(tally: Tally) -> float:
    seen = tally.samples > 0
    return float((tally.excess[seen] / tally.samples[seen]).max()) if seen.any() else math.nan


def _success(tally: Tally) -> float:
    return float(tally.counts[COMPLETED] / tally.counts[EXCHANGES]) if tally.counts[EXCHANGES] else math.nan
