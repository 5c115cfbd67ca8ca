"""A study from predictors that are run on corpora."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from reports.record import Exclusion, Input
from validity.auditing.assembly import counted, described, distinct_names, resampler
from validity.auditing.cue_baselines import cue_baselines
from validity.auditing.names import adopt_own_constructs
from validity.data import Corpus
from validity.errors import InputError
from validity.evidence.study import Domain, Sample, Study, changed_scores
from validity.models.duplicates import repeated_people
from validity.models.overlap import held_out_in, writings_of
from validity.models.protocol import LEAST_FOLD, Predictor, PredictorInfo
from validity.models.sketch import SEEN_BY_ALL, STRANGER, Writings
from validity.models.thresholds import at_thresholds
from validity.predictors.bundles import NO_POSTS, BundleSet, plan, post_days, runs
from validity.predictors.cache import NothingScored
from validity.predictors.control import RandomWeights
from validity.predictors.remote import RemotePredictor, announce, withholding_note
from validity.predictors.scoring import refuse_mostly_unscored, score_bundles
from validity.progress import log
from validity.settings import Settings

_TRIAL_PEOPLE = 10


def study_of_corpora(corpora: Mapping[str, Corpus], settings: Settings) -> tuple[Study, list[Domain]]:
    """The domains alone, so that the other inputs can be checked before any costly scoring."""
    study = Study([], settings, inputs=[described(f"corpus {name}", c.origin) for name, c in corpora.items()])
    domains = []
    for stream, (name, corpus) in enumerate(corpora.items()):
        corpus = corpus if corpus.ids.is_monotonic_increasing else corpus.select(corpus.ids.sort_values())
        bootstrap, writings = resampler(len(corpus.ids), settings, stream), writings_of([corpus])
        if (people := repeated_people(corpus, writings)) is not None and people.any():  # One cannot be resampled.
            bootstrap = bootstrap.over(people)
            study.inputs[stream].notes.append(
                f"Its {len(people):,} ids seem to belong to {people.max() + 1:,} people, going by their text and "
                "labels. Intervals count each person once."
            )
        labels, covariates = corpus.people.labels, corpus.people.covariates
        domains.append(Domain(name, labels, covariates, bootstrap, corpus=corpus, writings=writings))
    return study, domains


def predicted_traits(predictors: Sequence[Predictor], domains: Sequence[Domain]) -> list[str]:
    """Learnt from a few people's scores, which the audit needs anyway. Empty if those do not tell."""
    corpus = domains[0].corpus
    assert corpus is not None
    posts, trial = corpus.posts["text"], corpus.rows_by_person[:_TRIAL_PEOPLE]
    try:
        names = [
            model.traits
            if isinstance(model, RemotePredictor)
            else list(score_bundles(model, posts, trial, masking=model.info.masking))
            for model in predictors
        ]
    except NothingScored:
        return []
    return list(dict.fromkeys(map(str, chain(*names)))) if all(names) else []


def add_predictors(study: Study, domains: Sequence[Domain], predictors: Sequence[Predictor]) -> Study:
    """The study with every domain scored by every predictor."""
    names = distinct_names(predictor.info.name for predictor in predictors)
    for predictor in predictors:
        announce(predictor, ((one.corpus, _plan(predictor, one, study.settings)) for one in domains if one.corpus))
    domains, entries = [replace(domain) for domain in domains], {}
    for name, predictor in zip(names, predictors, strict=True):
        for domain in domains:
            study = _with_sample(study, name, predictor, domain)
        if name not in study.predictors:
            reasons = "; ".join(
                f"{left.people} in {left.domain} {left.reason}" for left in study.exclusions if left.predictor == name
            )
            raise InputError(
                f"Nobody is left to audit {name} on: {reasons}. Give a corpus of people that it can score and "
                "was not trained on (--keep-overlap keeps the latter)."
            )
        info = predictor.info
        entries[name] = Input("predictor", name, info.fingerprint, [f"Masking: {info.masking}.", *info.notes])
        if info.withheld and study.settings.needs("masking"):
            entries[name].notes.append(withholding_note(info))
    adopt_own_constructs(domains, study.traits)
    for domain in dict.fromkeys(sample.domain for sample in study.samples if sample.labelled):
        if domain.corpus and study.settings.wants("leakage"):
            domain.cues = cue_baselines(domain.corpus, domain.labels, study.settings.seed)
    for sample in study.samples:
        if sample.folds is not None:
            entries[sample.predictor].notes.append(
                f"In {sample.domain.name}, {(sample.folds > 0).sum():,} people were scored in cross-validation, each "
                "by the fold's model that never saw them."
            )
        if not sample.labelled and (labels := ", ".join(sample.domain.labels.columns)):
            note = f"It predicts none of the traits that {sample.domain.name} has labels for: {labels}."
            entries[sample.predictor].notes.append(note)
    return replace(study, inputs=[*study.inputs, *entries.values()])


def _with_sample(study: Study, name: str, predictor: Predictor, domain: Domain) -> Study:
    corpus, info, settings = domain.corpus, predictor.info, study.settings
    assert corpus is not None

    def without(reason: str, people: int) -> Study:
        return replace(study, exclusions=[*study.exclusions, *counted([Exclusion(reason, people, name, domain.name)])])

    seen, folds = _routes(info, corpus, domain.writings)
    kept = np.ones(len(corpus.ids), dtype=bool) if seen is None or settings.keep_overlap else ~seen
    study = without("also in the predictor's training data", (~kept).sum())
    if not kept.any():
        return study

    log.info("Scoring %s people of %s with %s", f"{kept.sum():,}", domain.name, name)
    requests = _plan(predictor, domain, settings, kept)
    if domain.window_days is None:
        domain.window_days = _window_days(corpus, requests)
    requests = only_of(kept, corpus, requests)
    tables = score_sets(predictor, corpus, requests) if folds is None else _by_folds(predictor, corpus, requests, folds)
    refuse_mostly_unscored(predictor, corpus, requests[0].bundles, tables[0])
    scored = int(tables[0].notna().any(axis=1).sum())
    study = without("whom the predictor could not score", kept.sum() - scored)
    if not scored:
        return study

    sample = Sample(name, domain, tables[0], cutoffs=dict(info.thresholds), info=info, asked=kept, folds=folds)
    sample.changed = changed_scores(requests, tables)
    sample.overlap = None if seen is None else int(seen.sum())
    for request, table in zip(requests, tables, strict=True):
        if request.kind == "post":
            sample.post_scores = table.dropna(how="all")
        elif request.kind not in ("all", "change"):
            sample.views.setdefault(request.kind, {})[request.name] = table
    if "masking" in sample.views:
        sample.views["masking"][info.masking] = sample.scores
    if parcels := [request for request in requests if request.kind == "parcel"]:
        control = score_sets(RandomWeights(sample.traits, settings.seed), corpus, parcels)
        sample.views["control"] = {request.name: table for request, table in zip(parcels, control, strict=True)}
    return replace(study, samples=[*study.samples, sample])


def _plan(predictor: Predictor, domain: Domain, settings: Settings, among: np.ndarray | None = None) -> list[BundleSet]:
    info = predictor.info
    assert domain.corpus is not None
    return plan(
        domain.corpus,
        settings,
        cheap_subsets=info.cheap_subsets,
        masking=info.masking,
        stochastic=info.stochastic,
        withheld=info.withheld,
        changes=domain.changes,
        among=among,
    )


def _routes(
    info: PredictorInfo, corpus: Corpus, writings: Writings | None
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Whom every model was trained on, if that is known; and each person's fold model, with 0 for the final one."""
    if info.training_posts is None:
        return None, None
    folds = held_out_in(corpus, info.training_posts, writings)
    sizes = np.bincount(folds - STRANGER)[folds - STRANGER]
    folds[(folds != STRANGER) & (sizes < LEAST_FOLD)] = SEEN_BY_ALL
    if folds.max() <= 0:
        return folds == SEEN_BY_ALL, None
    folds[(folds == STRANGER) & (sizes < LEAST_FOLD)] = folds.max()  # No model saw them, and they need company.
    return folds == SEEN_BY_ALL, np.maximum(folds, 0)


def only_of(kept: np.ndarray, corpus: Corpus, requests: list[BundleSet]) -> list[BundleSet]:
    """The same sets, asking only about these people."""
    is_kept_post = kept[corpus.ids.get_indexer(pd.Index(corpus.posts["person"]))]
    return [
        replace(
            request,
            bundles=[rows for rows in request.bundles if is_kept_post[rows[0]]]
            if request.kind == "post"
            else [rows if keep else NO_POSTS for rows, keep in zip(request.bundles, kept, strict=True)],
        )
        for request in requests
    ]


def _by_folds(final: Predictor, corpus: Corpus, requests: list[BundleSet], folds: np.ndarray) -> list[pd.DataFrame]:
    """Each model scores its own people, and the final model's thresholds stand for all."""
    parts = []
    for fold in np.unique(folds):
        model = final.info.fold_models[fold - 1]() if fold else final
        tables = score_sets(model, corpus, only_of(folds == fold, corpus, requests))
        parts.append([at_thresholds(table, model.info.thresholds, final.info.thresholds) for table in tables])
    joined = [pd.concat(tables).groupby(level=0, sort=False).first() for tables in zip(*parts, strict=True)]
    return [table.sort_index() if one.kind == "post" else table for one, table in zip(requests, joined, strict=True)]


def score_sets(predictor: Predictor, corpus: Corpus, requests: list[BundleSet]) -> list[pd.DataFrame]:
    """One call for each run, so that a predictor can encode each post once."""
    tables = {}
    for run, texts, bundles in runs(corpus, requests):
        chosen = {position: request for position, request in enumerate(requests) if request.run == run}
        scores = score_bundles(predictor, texts, bundles, masking="none", run=run)
        start = 0
        for position, request in chosen.items():
            index = pd.Index([rows[0] for rows in request.bundles]) if request.kind == "post" else corpus.ids
            tables[position] = scores.iloc[start : start + len(index)].set_axis(index)
            start += len(index)
    return [tables[position] for position in range(len(requests))]


def _window_days(corpus: Corpus, requests: list[BundleSet]) -> pd.DataFrame:
    days = post_days(corpus)
    means = {
        request.name: [days[rows].mean() if len(rows) else np.nan for rows in request.bundles]
        for request in requests
        if request.kind in ("occasion", "window")
    }
    return pd.DataFrame(means, index=corpus.ids)
