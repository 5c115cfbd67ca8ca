"""r with the labels once demographics and the amount of text are held constant."""

from dataclasses import dataclass

import numpy as np

from reports.record import Estimate
from validity.evidence.covariates import Covariates
from validity.evidence.signal.copying import is_copy
from validity.evidence.study import Sample, Study
from validity.stats.core.design import is_extreme


@dataclass
class Signal:
    trait: str
    domain: str
    is_latent: bool
    r: Estimate
    adjusted_r: Estimate
    covariates_r: Estimate | None
    """What the columns that were held constant predict on their own."""
    without_extremes: Estimate | None
    is_constant: bool
    is_copy: bool
    holds_training_people: bool


@dataclass
class MeasuredSignal:
    signals: list[Signal]
    held: dict[str, list[str]]
    """The columns that were held constant in each domain."""


def measure(study: Study, predictor: str) -> MeasuredSignal:
    measured = MeasuredSignal([], {})
    for sample in study.samples_of(predictor):
        if sample.labelled:
            covariates = Covariates.of(study, sample.domain)
            measured.held[sample.domain.name] = covariates.names
            measured.signals += [_signal(study, sample, trait, covariates) for trait in sample.labelled]
    return measured


def _signal(study: Study, sample: Sample, trait: str, covariates: Covariates) -> Signal:
    domain, r = sample.domain, sample.validity_estimate(trait)
    scores, labels = sample.scores[trait].to_numpy(dtype=float), domain.labels[trait].to_numpy(dtype=float)
    known, latent = ~np.isnan(scores + labels), trait in domain.binary
    extreme = known & (is_extreme(scores) | is_extreme(labels))
    return Signal(
        trait,
        domain.name,
        latent,
        r,
        *covariates.validity(sample, trait),
        without_extremes=covariates.validity(sample, trait, ~extreme)[0] if extreme.any() and not latent else None,
        is_constant=bool(known.any() and np.ptp(scores[known]) == 0),
        is_copy=is_copy(study, sample, trait),
        holds_training_people=bool(sample.overlap and study.settings.keep_overlap),
    )
