"""How scores and labels relate to outcomes, and how far declared groups lie apart."""

from dataclasses import dataclass, field

import numpy as np

from reports.record import Estimate
from validity.evidence.covariates import Covariates
from validity.evidence.outcomes import Outcome, Unusable, read_outcomes
from validity.evidence.study import Sample, Study
from validity.settings import Hypothesis, Settings
from validity.stats.core.correlation import biserial
from validity.stats.core.design import levels
from validity.stats.core.groups import gap
from validity.stats.core.latent import latent_correlations
from validity.stats.core.multiplicity import clear_sign, widened


@dataclass
class Relation:
    """One trait's scores, and its labels if there are any, against one outcome or pair of groups."""

    trait: str
    domain: str
    subject: str
    predicted: Estimate
    coding: str = ""
    true: Estimate | None = None
    difference: Estimate | None = None
    error: Estimate | None = None
    """The outcome's r with what the labels leave of the scores."""
    adjusted: Estimate | None = None
    """`predicted` with the covariates held constant, where that is clear and there are any."""
    implied: float = 0
    """What `predicted` would be if the scores were the labels plus unrelated error."""


@dataclass
class Claim:
    hypothesis: Hypothesis
    relation: Relation


@dataclass
class AbsentGroup:
    column: str
    level: str
    domain: str
    large_enough: list[str]


@dataclass
class MeasuredCriterion:
    relations: list[Relation] = field(default_factory=list)
    """With outcomes. Their intervals, and the claims', are widened for the number of each trait's relations."""
    claims: list[Claim] = field(default_factory=list)
    unusable: list[Unusable] = field(default_factory=list)
    absent: list[AbsentGroup] = field(default_factory=list)


def measure(study: Study, predictor: str) -> MeasuredCriterion:
    settings, measured = study.settings, MeasuredCriterion()
    for sample in study.samples_of(predictor):
        outcomes, unusable = read_outcomes(sample.domain, settings)
        measured.unusable += unusable
        covariates = Covariates.of(study, sample.domain)
        for trait in sample.traits:
            relations = {outcome.name: _relation(sample, trait, outcome, settings.min_group) for outcome in outcomes}
            measured.relations += relations.values()
            for outcome in (one for one in outcomes if covariates.table.size and one.name not in covariates.table):
                if clear_sign((relation := relations[outcome.name]).predicted):
                    relation.adjusted = covariates.correlation(
                        sample.scores[trait].to_numpy(dtype=float), outcome.values
                    )[0]
            for hypothesis in (h for h in settings.hypotheses if h.trait == trait):
                if hypothesis.group in sample.domain.covariates:
                    contrast = _known_groups(sample, hypothesis, settings, measured.absent)
                    claim = Claim(hypothesis, relations.setdefault(contrast.subject, contrast))
                elif hypothesis.outcome in relations:
                    claim = Claim(hypothesis, relations[hypothesis.outcome or ""])
                elif hypothesis.outcome in sample.domain.covariates:  # It cannot be tested, so it cannot hold.
                    untested = Estimate(method="Pearson r", note="the outcome cannot be used")
                    claim = Claim(hypothesis, Relation(trait, sample.domain.name, str(hypothesis.outcome), untested))
                else:
                    continue
                if claim not in measured.claims:
                    measured.claims.append(claim)
            for relation in relations.values():
                relation.predicted = widened(relation.predicted, len(relations), settings.confidence_level)
                relation.true = relation.true and widened(relation.true, len(relations), settings.confidence_level)
    return measured


def _relation(sample: Sample, trait: str, outcome: Outcome, min_group: int) -> Relation:
    domain, scores = sample.domain, sample.scores[trait].to_numpy(dtype=float)

    def exposes_few(known: np.ndarray) -> bool:
        return outcome.high is not None and any((outcome.values[known] == k).sum() < min_group for k in (0, 1))

    if exposes_few(~np.isnan(scores)):
        withheld = Estimate(method="Pearson r", note=f"a class has fewer than {min_group} people")
        return Relation(trait, domain.name, outcome.name, withheld, outcome.coding)
    relation = Relation(trait, domain.name, outcome.name, domain.pearson(scores, outcome.values), outcome.coding)
    if trait not in sample.labelled:
        return relation
    labels = domain.labels[trait].to_numpy(dtype=float)
    if exposes_few(~np.isnan(scores + labels)):
        return relation

    latent, estimate = trait in domain.binary, domain.bootstrap.estimate
    both_binary = latent and outcome.high is not None
    columns = np.column_stack([scores, labels, outcome.values])
    corr, n = latent_correlations(
        domain.bootstrap, columns, [False, latent, both_binary], weights=domain.weights, ranked=False
    )
    # A binary label needs the tetrachoric r with a binary outcome; the outcome then gets its own scale back.
    shrink = (
        1 / biserial(np.ones(1), domain.bootstrap.moments(columns, None, domain.weights).mean[0, 2])
        if both_binary
        else 1
    )
    validity, own, true = corr[:, 0, 1], corr[:, 0, 2] * shrink, corr[:, 1, 2] * shrink
    unshared = np.sqrt(np.where(validity**2 < 1 - 1e-12, 1 - validity**2, np.nan))
    relation.true = estimate(true, n, "Latent r") if latent else domain.pearson(labels, outcome.values)
    relation.difference = estimate(own - true, n, "Prediction minus labels")
    why = "a variable does not vary, or the prediction has no error"
    relation.error = error = estimate((own - validity * true) / unshared, n, "Semipartial r", undefined=why)
    error.value, error.low, error.high = (end and min(max(end, -1), 1) for end in (error.value, error.low, error.high))
    relation.implied = float(np.nan_to_num(validity[0] * true[0]))
    return relation


def _known_groups(sample: Sample, hypothesis: Hypothesis, settings: Settings, absent: list[AbsentGroup]) -> Relation:
    """Cohen's d of the level that should score higher, over the other level or everyone else."""
    domain, trait, least = sample.domain, hypothesis.trait, settings.min_group
    column = domain.covariates[hypothesis.group]
    masks = levels(column, least)
    named = (hypothesis.higher, hypothesis.lower)
    absent += [
        AbsentGroup(str(column.name), name, domain.name, list(masks)) for name in named if name and name not in masks
    ]
    nobody = np.zeros(len(column), dtype=bool)
    higher = masks.get(hypothesis.higher or "", nobody)
    lower = masks.get(hypothesis.lower, nobody) if hypothesis.lower else column.notna().to_numpy() & ~higher

    def contrast(values: np.ndarray, latent: bool = False) -> Estimate:
        first, second = (domain.bootstrap.moments(values[:, None], mask, domain.weights) for mask in (higher, lower))
        method = "Latent d (difference of probits)" if latent else "Cohen's d"
        if min(first.n, second.n) < max(least, 2):
            return Estimate(method=method, note=f"a group is absent or has fewer than {least} people")
        return domain.bootstrap.estimate(gap(first, second, latent=latent), first.n + second.n, method)

    subject = f"{hypothesis.group}: {hypothesis.higher} − {hypothesis.lower or 'the rest'}"
    relation = Relation(trait, domain.name, subject, contrast(sample.scores[trait].to_numpy(dtype=float)))
    if trait in sample.labelled:
        relation.true = contrast(domain.labels[trait].to_numpy(dtype=float), trait in domain.binary)
    return relation
