"""Predictors ranked on the same people, with paired tests. Several seeds of one model are one entrant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, TypeAlias

import numpy as np
from msgspec.structs import replace
from scipy import special

from reports.record import MEAN, Estimate
from reports.schema import finite
from validity.evidence.study import Sample
from validity.stats.core.bootstrap import Bootstrap
from validity.stats.core.checked import checked, tested_difference
from validity.stats.core.classification import auc_draws, classification_metrics, confusion_draws
from validity.stats.core.dependent import holm, williams

Entrants: TypeAlias = Mapping[str, Sequence[Sample]]
"""For each model, a sample for each of its seeds. All are of one domain."""

Statistic: TypeAlias = Literal["validity_r", "macro_f1", "auc"]
HEADINGS: dict[Statistic, str] = {"macro_f1": "Macro-F1", "auc": "AUC", "validity_r": "r"}

_DOUBT = 4
"""A few seeds often agree by luck, so the degrees of freedom are those of this many times their variance."""


@dataclass
class Race:
    """All entrants on one trait, or on the mean of the traits."""

    statistic: Statistic
    trait: str
    n: int
    draws: dict[str, np.ndarray]
    """For each entrant, seeds by draws."""
    estimates: dict[str, Estimate]
    """Of the mean over seeds."""
    leads: dict[tuple[str, str], Estimate]
    """Each pair's difference, the better entrant first, with Holm's p."""

    @property
    def order(self) -> list[str]:
        """The entrants whose statistic is defined, the best first."""
        return _order(self.draws)

    def rank(self, name: str) -> int:
        own = self.draws[name][:, 0].mean()
        return 1 + sum(bool(other[:, 0].mean() > own + 1e-12) for other in self.draws.values())

    def seed_sd(self, name: str) -> float | None:
        values = self.draws[name][:, 0]
        return float(values.std(ddof=1)) if len(values) > 1 else None

    def is_clearly_behind(self, name: str, alpha: float, least_lead: float, leader: str | None = None) -> bool:
        """Whether the lead of an entrant, by default the best, is beyond chance and large enough to matter."""
        lead = self.leads.get((self.order[0] if leader is None else leader, name))
        return bool(lead and lead.p is not None and lead.p < alpha and (lead.low or 0) >= least_lead)


def races_of(entrants: Entrants, statistic: Statistic = "validity_r", fewest: int = 0) -> list[Race]:
    """A race for each trait that has the statistic and `fewest` people with everybody's score.

    If all entrants run in several of them, their mean comes first. The traits' tests are corrected together, and
    those of the mean apart. All pairs count, since the best was picked on these people.
    """
    races = []
    for trait in dict.fromkeys(trait for seeds in entrants.values() for trait in seeds[0].labelled):
        running = {name: seeds for name, seeds in entrants.items() if all(_has(one, trait, statistic) for one in seeds)}
        if len(running) >= min(2, len(entrants)) and (race := _race(running, trait, statistic)).n >= fewest:
            races.append(race)
    _correct(races)
    if len(complete := [race for race in races if len(race.draws) == len(entrants)]) > 1:
        draws = {name: np.mean([race.draws[name] for race in complete], axis=0) for name in entrants}
        bootstrap, n = next(iter(entrants.values()))[0].domain.bootstrap, min(race.n for race in complete)
        races.insert(0, _resampled(bootstrap, statistic, MEAN, n, draws, f"Mean {HEADINGS[statistic]}"))
        _correct(races[:1])
    return races


def headline(entrants: Entrants) -> Statistic:
    """Macro-F1, as papers report it, if every trait is binary and has everybody's decision threshold."""
    samples = [sample for seeds in entrants.values() for sample in seeds]
    has_all = all(_has(sample, trait, "macro_f1") for sample in samples for trait in sample.labelled)
    return "macro_f1" if has_all else "validity_r"


def over_seeds(bootstrap: Bootstrap, draws: np.ndarray, n: int, method: str) -> Estimate:
    """The mean of seeds by draws, with an interval that covers other people and other seeds."""
    return _with_seeds(bootstrap.estimate(draws.mean(axis=0), n, method), [draws[:, 0]], bootstrap.level)


def mean_of_seeds(estimates: Sequence[Estimate], level: float) -> Estimate:
    """The same from each seed's estimate. The mean of their intervals is a little wider than it need be."""
    values, lows, highs = np.array([(one.value, one.low, one.high) for one in estimates], dtype=float).T
    mean = replace(
        estimates[0], value=finite(values.mean()), low=finite(lows.mean()), high=finite(highs.mean()), p=None
    )
    return _with_seeds(mean, [values], level)


def lead_of(bootstrap: Bootstrap, first: np.ndarray, second: np.ndarray, n: int) -> Estimate:
    """The difference of two such means. Equally many seeds are paired, since a seed also deals the folds."""
    lead = tested_difference(bootstrap, first.mean(axis=0) - second.mean(axis=0), n)
    seeds = [first[:, 0] - second[:, 0]] if len(first) == len(second) else [first[:, 0], second[:, 0]]
    return _with_seeds(lead, seeds, bootstrap.level)


def _with_seeds(estimate: Estimate, seeds: list[np.ndarray], level: float) -> Estimate:
    """Other people and other seeds would each move the estimate, so their variances add, as in Welch's test."""
    seeds = [values for values in seeds if np.ptp(values) > 1e-12]
    value, low, high, p = estimate.value, estimate.low, estimate.high, estimate.p
    if not seeds or value is None or low is None or high is None:
        return estimate
    sizes = np.array([len(values) for values in seeds])
    of_seeds = np.array([values.var(ddof=1) for values in seeds]) / sizes
    of_people = (np.array([value - low, high - value]) / special.ndtri(0.5 + level / 2)) ** 2
    df = (of_people.mean() + _DOUBT * of_seeds.sum()) ** 2 / np.sum((_DOUBT * of_seeds) ** 2 / (sizes - 1))
    below, above = special.stdtrit(df, 0.5 + level / 2) * np.sqrt(of_people + of_seeds.sum())
    if p is not None and p < 1:
        error = np.sqrt((value / special.ndtri(p / 2)) ** 2 + of_seeds.sum())
        p = float(2 * special.stdtr(df, -abs(value) / error))
    return replace(estimate, low=value - below, high=value + above, p=p, method=f"{estimate.method}, and t over seeds")


def _has(sample: Sample, trait: str, statistic: Statistic) -> bool:
    if trait not in sample.labelled or not sample.scores[trait].notna().any():
        return False
    is_binary = trait in sample.domain.binary
    return {"validity_r": True, "auc": is_binary, "macro_f1": is_binary and trait in sample.cutoffs}[statistic]


def _order(draws: Mapping[str, np.ndarray]) -> list[str]:
    values = {name: own[:, 0].mean() for name, own in draws.items()}
    return sorted((name for name in values if np.isfinite(values[name])), key=lambda name: -values[name])


def _race(entrants: Entrants, trait: str, statistic: Statistic) -> Race:
    samples = [sample for seeds in entrants.values() for sample in seeds]
    domain = samples[0].domain
    columns = np.column_stack([domain.labels[trait], *(sample.scores[trait] for sample in samples)])
    if trait not in domain.binary and len(samples) == len(entrants):
        return _pearson_race(list(entrants), samples[0], trait, columns)
    common = ~np.isnan(columns).any(axis=1)
    labels = np.where(common, columns[:, 0], np.nan)

    def drawn(sample: Sample) -> np.ndarray:
        if statistic == "auc":
            return auc_draws(domain.bootstrap, sample.scores[trait].to_numpy(), labels)
        if statistic == "macro_f1":
            counts = confusion_draws(domain.bootstrap, sample.as_given[trait].to_numpy(), labels, sample.cutoffs[trait])
            return classification_metrics(counts)["macro_f1"]
        return sample.validity(trait, where=common)[0]

    draws = {name: np.array([drawn(sample) for sample in seeds]) for name, seeds in entrants.items()}
    is_latent = statistic == "validity_r" and trait in domain.binary
    method = "Latent r" if is_latent else HEADINGS[statistic]
    return _resampled(domain.bootstrap, statistic, trait, int(common.sum()), draws, method)


def _pearson_race(names: list[str], sample: Sample, trait: str, columns: np.ndarray) -> Race:
    """Single runs on a continuous label, whose column is the first, have Williams's test."""
    domain, bootstrap = sample.domain, sample.domain.bootstrap
    moments = bootstrap.moments(columns, weights=domain.weights)
    position = {name: index + 1 for index, name in enumerate(names)}
    draws = {name: moments.corr[None, :, 0, position[name]] for name in names}
    estimates = {name: domain.r_estimate(draws[name][0], moments.n, latent=False) for name in names}
    leads = {}
    for first, second in combinations(_order(draws), 2):
        between = moments.corr[0, position[first], position[second]]
        lead = williams(draws[first][0, 0], draws[second][0, 0], between, moments.n, level=bootstrap.level).estimate
        resampled = lead_of(bootstrap, draws[first], draws[second], moments.n)
        leads[first, second] = checked(bootstrap, lead if domain.weights is None else None, resampled)
    return Race("validity_r", trait, moments.n, draws, estimates, leads)


def _resampled(
    bootstrap: Bootstrap, statistic: Statistic, trait: str, n: int, draws: dict[str, np.ndarray], method: str
) -> Race:
    estimates = {name: over_seeds(bootstrap, own, n, method) for name, own in draws.items()}
    for estimate in estimates.values():
        if estimate.low is not None and estimate.high is not None and abs(estimate.value or 0) <= 1:
            estimate.low, estimate.high = (
                max(estimate.low, -1 if statistic == "validity_r" else 0),
                min(estimate.high, 1),
            )
    leads = {(a, b): lead_of(bootstrap, draws[a], draws[b], n) for a, b in combinations(_order(draws), 2)}
    return Race(statistic, trait, n, draws, estimates, leads)


def _correct(races: list[Race]) -> None:
    """Replace the p values of one family of tests by Holm's."""
    tested = [lead for race in races for lead in race.leads.values() if lead.p is not None]
    for lead, p in zip(tested, holm([lead.p or 0 for lead in tested]) if tested else (), strict=True):
        lead.p = float(p)
