"""The files that join an audit's people by id: labels, covariates, a retest and items."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from reports.record import Exclusion, Input
from validity.auditing.assembly import Cohort, aligned, counted, described, domains_of, ids_of, named_domain, positions
from validity.auditing.facets import check_declared, with_facet_labels
from validity.auditing.label_sources import Given, ratings_in, with_source
from validity.auditing.score_files import cohort_of_scores, respelled, study_of_scores
from validity.data import SELF, Indicators, Origin, Roster, Source
from validity.errors import InputError
from validity.evidence.study import Domain, Sample, Study
from validity.readers import ReadOptions, read_items, read_people, read_scores
from validity.readers.columns.facets import match_facets
from validity.readers.columns.identity import spelled_as
from validity.readers.columns.names import NAME_OR_EMAIL, first_fitting, listed, squash
from validity.readers.options import under_way
from validity.readers.questionnaires.scoring import scored
from validity.readers.raters.marks import source_named
from validity.traits import POLES

Companion: TypeAlias = Source | Mapping[str, Source] | None
"""One source for all domains, or one for each named domain."""


def with_truth(
    cohort: Cohort, truth: Companion, traits: Sequence[str], named: Collection[str], reading: ReadOptions
) -> Cohort:
    """`traits` are the predicted ones, and `named` the columns that the settings put to another use."""
    check_declared(traits, reading)
    cohort = cohort.with_domains(_with_own_labels(domain, traits, reading) for domain in cohort.domains)
    main_files: dict[str, str] = {}
    for source, names, by in _truth_targets(truth, cohort.domains):
        among = ids_of(_chosen(cohort, names))
        people = read_people(source, reading, traits=traits, covariates=named, among=among, given_by=by)
        if traits and people.labels.columns.intersection(list(traits)).empty:
            raise InputError(
                f"{people.origin.name} has none of the predicted traits ({', '.join(traits)}). Name its columns "
                "with --trait NAME=COLUMN or, if they are a questionnaire's items, name that with --key."
            )
        given = Given.of(people, by, under_way(reading).labels_by) if by else None
        if given is None or given.source == SELF:
            if rival := next((main_files[name] for name in names if name in main_files), None):
                raise InputError(
                    f"{rival} and {people.origin.name} would both be the self-reports of the same people. Put a "
                    "domain's name before each, or pass --truth self=FILE --truth observers=FILE."
                )
            main_files |= dict.fromkeys(names, people.origin.name)
        cohort = joined(cohort, names, "truth", people, given=given)
    return cohort


def _with_own_labels(domain: Domain, traits: Sequence[str], reading: ReadOptions) -> Domain:
    if domain.corpus is None:
        return domain
    ratings = ratings_in(domain, domain.corpus.people.ratings)
    return replace(with_facet_labels(domain, traits, reading), label_ratings=ratings)


def _truth_targets(truth: Companion, domains: Sequence[Domain]) -> Iterator[tuple[Source, list[str], str | None]]:
    """A file's name is that of a domain, of a source of labels, or DOMAIN:SOURCE."""
    everywhere = [domain.name for domain in domains]
    if not isinstance(truth, Mapping):
        yield from [] if truth is None else [(truth, everywhere, None)]
        return
    are_sources = len(truth) > 1 and not truth.keys() & set(everywhere)
    for name, file in sorted(truth.items(), key=lambda entry: entry[0] not in everywhere):  # Sources add to these.
        place, _, kind = name.rpartition(":")
        if name not in everywhere and (are_sources or source_named(kind)):
            yield (
                file,
                [named_domain(domains, place, "--truth").name] if place else everywhere,
                source_named(kind) or SELF,
            )
        else:
            yield file, [named_domain(domains, name, "--truth").name], None


def with_covariates(cohort: Cohort, covariates: Companion, named: Collection[str], reading: ReadOptions) -> Cohort:
    for source, names in _targets(covariates, "covariates", cohort.domains):
        among = ids_of(_chosen(cohort, names))
        people = read_people(source, reading, covariates=named, among=among, score_items=False)
        both = pd.concat([people.covariates, people.labels], axis="columns", verify_integrity=True)
        people = replace(people, labels=people.labels[[]], covariates=both)
        cohort = joined(cohort, names, "covariates", people)
    return cohort


def with_truth_items(cohort: Cohort, truth_items: Companion, traits: Sequence[str], reading: ReadOptions) -> Cohort:
    """The questionnaire's items, whose scales give the labels that no other file gave."""
    for source, names in _targets(truth_items, "truth-items", cohort.domains):
        domains = _chosen(cohort, names)
        items = read_items(source, reading, traits=traits, among=ids_of(domains))
        labelled = set.intersection(*(set(domain.labels.columns) for domain in domains))
        labels, facets = scored(items, traits, skip=labelled)
        cohort = joined(cohort, names, "truth items", Roster(labels, facets, items.origin, items), replaces=False)
    return cohort


def joined(
    cohort: Cohort,
    names: Collection[str],
    role: str,
    people: Roster,
    *,
    replaces: bool = True,
    given: Given | None = None,
) -> Cohort:
    """The cohort with a file's people joined to the named domains. Its columns replace their namesakes, or yield.

    The labels of a source that is `given` stand beside those of other sources.
    """
    replaces = replaces and (given is None or given.source == SELF)  # An observer's `age` may be their own.
    domains, origin = _chosen(cohort, names), people.origin
    ids = spelled_as(people.labels.index, ids_of(domains))
    entry, places, is_found = _matched(role, origin, ids, domains)
    # With several domains, nothing says which of them the absent people belong to.
    absent = people.labels[:0] if domains[1:] else people.labels[~is_found]
    changed, readings = [], dict(cohort.readings)
    for domain, own in ((domain, own) for domain, own in zip(domains, places, strict=True) if (own >= 0).any()):
        labels, covariates = (aligned(table, domain.labels.index, own) for table in (people.labels, people.covariates))
        _refuse_strangers(covariates, origin, domain)
        both = [
            *([] if given else labels.columns.intersection(domain.labels.columns)),
            *_differing(covariates, domain.covariates),
        ]
        if replaces and both:
            entry.notes.append(f"Its {listed(both)} replace an earlier file's.")
        items, gives_labels = _items_in(domain, people.items), True
        if given:
            labelled, gives_labels = with_source(domain, people, given, entry.notes)
        else:
            ratings = ratings_in(domain, people.ratings) if role == "truth" else domain.label_ratings
            labelled = replace(domain, labels=_merged(labels, domain.labels, replaces), label_ratings=ratings)
            items = items or domain.label_items
        if role == "truth":
            facets = covariates[list(match_facets(covariates.select_dtypes("number").columns))]
            labelled = replace(labelled, other_facets=_merged(facets, domain.other_facets, replaces))
        changed.append(
            replace(
                labelled,
                covariates=_merged(covariates, domain.covariates, replaces),
                absent=absent if gives_labels and not absent.empty else domain.absent,
                label_items=items if gives_labels else domain.label_items,
            )
        )
        readings[domain.name] = readings.get(domain.name, {}) | (origin.columns if replaces else {})
    entry.notes[:] = dict.fromkeys(entry.notes)
    left_out = (
        []
        if people.labels.columns.empty
        else [Exclusion("with labels but not among the people scored", (~is_found).sum())]
    )
    return replace(cohort, readings=readings).with_domains(changed).with_account([entry], left_out)


def refuse_self_agreement(scores: Origin, cohort: Cohort) -> None:
    """Where one file holds both, a column that is read as a score and as its label would agree perfectly."""
    if not any(one.role == "truth" and one.fingerprint == scores.fingerprint for one in cohort.inputs):
        return
    for readings in cohort.readings.values():
        traits = {column: one.trait for column, one in scores.columns.items() if one.trait}
        same = [column for column, trait in traits.items() if column in readings and readings[column].trait == trait]
        if same and (len(same) == len(traits) or any(traits[column] in POLES for column in same)):
            raise InputError(
                f"{scores.name}: {listed(same)} would be both the scores and the labels. Say which columns are "
                "which: --instrument scores:PREFIX --instrument labels:PREFIX, or --trait NAME=scores:COLUMN "
                "--trait NAME=labels:COLUMN. If the labels are a questionnaire's items, give it as --truth-items."
            )


def with_items(study: Study, items: Companion, reading: ReadOptions) -> Study:
    """The predictor's own items or facets."""
    _check_one_predictor(study, items, "items")
    for source, names in _targets(items, "items", domains_of(study)):
        domains = [domain for domain in domains_of(study) if domain.name in names]
        read = read_items(source, reading, traits=study.traits, among=ids_of(domains), needs_key=False)
        entry = _matched("items", read.origin, spelled_as(read.values.index, ids_of(domains)), domains)[0]
        samples = [
            replace(sample, items=_items_in(sample.domain, read)) if sample.domain in domains else sample
            for sample in study.samples
        ]
        study = replace(study, samples=samples, inputs=[*study.inputs, entry])
    return study


def with_retest(study: Study, retest: Companion, reading: ReadOptions) -> Study:
    _check_one_predictor(study, retest, "retest")
    for source, names in _targets(retest, "retest", domains_of(study)):
        domains = [domain for domain in domains_of(study) if domain.name in names]
        later = further_scores(study, source, domains, "retest", reading)
        samples, left_out = [], [Exclusion("in the retest only", later.strangers)]
        for sample in study.samples:
            if (second := later.scores.get(sample)) is not None:
                views = dict(sample.views)
                views["occasion"] = {"test": sample.scores, "retest": second}
                views.pop("interleaved", None)  # It mirrors the split in time that this replaces.
                sample = replace(sample, views=views)
                missing = sample.scores.notna().any(axis=1) & second.isna().all(axis=1)
                left_out.append(Exclusion("without a retest", missing.sum(), sample.predictor, sample.domain.name))
            samples.append(sample)
        exclusions = [*study.exclusions, *counted(left_out)]
        study = replace(study, samples=samples, inputs=[*study.inputs, later.entry], exclusions=exclusions)
    return study


class FurtherScores(NamedTuple):
    """A second file of scores of the same people."""

    scores: dict[Sample, pd.DataFrame]
    people: pd.Index
    strangers: int
    entry: Input


def further_scores(
    study: Study, source: Source, domains: list[Domain], role: str, reading: ReadOptions
) -> FurtherScores:
    table = respelled(read_scores(source, reading, among=ids_of(domains)), ids_of(domains))
    entry, _, is_found = _matched(role, table.origin, table.covariates.index, domains)
    own = study_of_scores(cohort_of_scores({"": table}, study.settings), {"": table}, study.settings)
    by_domain, by_sample = {sample.domain.name: sample.scores for sample in own.samples}, {}
    for sample in (sample for sample in study.samples if sample.domain in domains):
        if (scores := by_domain.get(sample.domain.name, by_domain.get(""))) is not None:
            second = aligned(scores.reindex(columns=sample.traits), sample.scores.index)
            if second.notna().any(axis=None):
                by_sample[sample] = second
    if not by_sample:
        raise InputError(
            f"{table.origin.name} has none of the main scores' traits and domains. Give it the same columns."
        )
    return FurtherScores(by_sample, table.covariates.index, int((~is_found).sum()), entry)


def _targets(companion: Companion, role: str, domains: Sequence[Domain]) -> Iterator[tuple[Source, list[str]]]:
    if isinstance(companion, Mapping):
        for name, source in companion.items():
            yield source, [named_domain(domains, name, f"--{role}").name]
    elif companion is not None:
        yield companion, [domain.name for domain in domains]


def _chosen(cohort: Cohort, names: Collection[str]) -> list[Domain]:
    return [domain for domain in cohort.domains if domain.name in names]


def _matched(
    role: str, origin: Origin, ids: pd.Index, domains: list[Domain]
) -> tuple[Input, list[np.ndarray], np.ndarray]:
    """The file's entry in the record, the row of each domain's people in it, and which of its people are in any."""
    places = [positions(domain.labels.index, ids) for domain in domains]
    found = pd.Series(np.bincount(np.concatenate([own[own >= 0] for own in places]), minlength=len(ids)), index=ids)
    if not found.any():
        raise InputError(
            f"{origin.name} shares no id with the people audited: it has {list(ids[:3])}, and they have "
            f"{list(domains[0].labels.index[:3])}. Name the id column with --id."
        )
    if domains[0].corpus is not None and found.max() > 1:
        raise InputError(
            f"{origin.name}: the id '{found.idxmax()}' is in several corpora, where it may be different "
            f"people. Say which corpus the file is for: --{role.replace(' ', '-')} NAME=FILE, once for each."
        )
    entry, shared = described(role, origin), int((found > 0).sum())
    audited = len(domains[0].labels) if len(domains) == 1 else ids_of(domains).nunique()
    entry.notes.append(f"Joined by id: {shared:,} of its {len(ids):,} people are among the {audited:,} audited.")
    return entry, places, found.to_numpy() > 0


def _items_in(domain: Domain, items: Indicators | None) -> Indicators | None:
    if items is None:
        return None
    ids = domain.labels.index
    values = aligned(items.values.set_axis(spelled_as(items.values.index, ids)), ids)
    return replace(items, values=values) if values.notna().any(axis=None) else None


def _check_one_predictor(study: Study, companion: Companion, role: str) -> None:
    if companion is not None and len(study.predictors) > 1:
        raise InputError(f"--{role} holds one predictor's scores. Audit the predictors one at a time.")


def _refuse_strangers(covariates: pd.DataFrame, origin: Origin, domain: Domain) -> None:
    """Two systems' serial numbers overlap by chance. A name or an address in both files gives that away."""
    theirs = {squash(column): column for column in domain.covariates.columns}
    for column in first_fitting(covariates.columns, [NAME_OR_EMAIL]):
        if squash(column) in theirs:
            both = pd.concat([covariates[column], domain.covariates[theirs[squash(column)]]], axis=1).dropna()
            new, old = (cells.astype("str").str.casefold() for _, cells in both.items())
            if new.isin(old).sum() > 2 * (new == old).sum():  # More are found in other rows than in their own.
                raise InputError(
                    f"{origin.name}: its ids stand for other people than in the scores, to judge by "
                    f"{listed([column])}. Join by that column with --id, or pass --ignore for it."
                )


def _differing(new: pd.DataFrame, old: pd.DataFrame) -> list[str]:
    return [name for name in new.columns.intersection(old.columns) if not new[name].equals(old[name])]


def _merged(new: pd.DataFrame, old: pd.DataFrame, replaces: bool) -> pd.DataFrame:
    first, second = (new, old) if replaces else (old, new)
    return pd.concat([first, second.drop(columns=first.columns, errors="ignore")], axis=1)
