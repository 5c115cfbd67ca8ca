"""Audits and comparisons of simulated people, with every fault planted or not at random."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tests.studies import frame, make_sample, make_study, noisy
from tests.text.posts import as_corpus
from validity.auditing.design import with_design
from validity.auditing.record import assess, record_of
from validity.evidence import comparison, versions
from validity.evidence.content.ratings import item_names
from validity.evidence.study import ChangedScores
from validity.predictors.changes import EDITS, LESS_TEXT, REQUEST, SECOND_RUN, self_praise
from validity.settings import Hypothesis
from validity.traits import BIG_FIVE, MBTI

_RESAMPLES = 100
_VALIDITIES = (-0.4, -0.1, 0, 0.1, 0.2, 0.35, 0.5, 0.5, 0.6, 0.7, 0.7, 0.85)


class Setting:
    """One run's people and faults. The sizes of the faults lie on, near and far from each threshold."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.is_binary = self.chance(0.3)
        self.traits = list(MBTI if self.is_binary and self.chance(0.5) else BIG_FIVE)
        self.traits = self.traits[: self.pick(1, 2, 3, 3, 4, 5)]
        self.r = self.by_trait(*_VALIDITIES) if self.chance(0.6) else np.full(len(self.traits), self.pick(*_VALIDITIES))
        self.shape = self.pick("normal", "normal", "normal", "skewed", "heaped", "gappy")
        self.options = {"labels_by": self.pick("self", "self", "observers"), "simulated": True}
        if self.chance(0.7):
            self.options |= {"groups": self.pick(["sex"], ["sex"], ["sex", "age"])}

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, share):
        return self.rng.random() < share

    def by_trait(self, *choices):
        return self.rng.choice(choices, len(self.traits))

    def near(self, values, *correlations):
        return noisy(values, self.by_trait(*correlations), self.rng)

    def table(self, scores):
        if self.shape == "skewed":
            scores = np.exp(0.8 * scores)
        elif self.shape == "heaped":
            scores = np.clip(np.round(3.5 + scores), 1, 5)
        elif self.shape == "gappy":
            scores = np.where(self.rng.random(scores.shape) < 0.12, np.nan, scores)
        return frame(scores, self.traits)

    def sample(self, domain, *, is_labelled, kept=1):
        """With its raw scores and traits. `kept` is the share of the validity that holds here."""
        n, rng = self.pick(25, 60, 150, 400, 400, 1200, 3000), self.rng
        is_woman, age = rng.random((n, 1)) < self.pick(0.5, 0.2), rng.integers(20, 60, n)
        truth = noisy(rng.standard_normal((n, 1)).repeat(len(self.traits), 1), self.pick(0, 0.4), rng)
        truth += self.pick(0, 0, 0.8) * (is_woman - 0.5)
        scores = noisy(truth, self.r * kept, rng) + self.by_trait(0, 0, 0, 0.2, 0.5) * self.pick(0, 1, -1) * is_woman
        fault = self.pick(*[""] * 10, "confounded", "halo", "swapped", "copy", "constant", "extreme")
        if fault == "confounded":
            scores = 2.0 * is_woman + 0.5 * rng.standard_normal(scores.shape)
        elif fault == "halo":
            scores = 0.3 * scores + scores.mean(axis=1, keepdims=True)
        elif fault == "swapped":
            scores = np.roll(scores, 1, axis=1)
        elif fault:
            outlier = np.where(np.arange(n) == 0, 6 if self.shape == "skewed" else 90, scores[:, 0])
            scores[:, 0] = {"copy": truth[:, 0], "constant": 0, "extreme": outlier}[fault]
        covariates = {
            "sex": np.where(is_woman[:, 0], "woman", "man"),
            "age": age,
            "pay": noisy(self.pick(truth, truth, scores.clip(-3, 3))[:, 0], self.pick(0, 0.15, 0.4, -0.4), rng),
            "hired": 1 * (rng.random(n) < np.where(is_woman[:, 0], 0.5 * self.pick(1, 0.8, 0.7, 0.43), 0.5)),
        }
        labels = (truth > self.pick(0, 0.8) if self.is_binary else truth) if is_labelled else None
        seed = int(rng.integers(2**31))
        sample = make_sample(self.table(scores), labels, covariates, domain=domain, resamples=_RESAMPLES, seed=seed)
        if self.is_binary and self.chance(0.6):
            sample.cutoffs = sample.scores.median().to_dict()
        return sample, scores, truth

    def add_views(self, sample, scores, truth):
        views = sample.views

        def repeats(names, *correlations):
            r = self.by_trait(*correlations)
            return {name: noisy(scores, r, self.rng) for name in names}

        if self.chance(0.5):
            early, late = repeats("12", 0.7, 0.84, 0.84, 0.9, 0.95, 0.999).values()
            views["occasion"] = {"early": self.table(early), "late": self.table(late + self.pick(0, 0, 0.2, 0.5))}
        for kind, names, share, correlations in (
            ("interleaved", "ab", 0.5 * bool(views), (0.88, 0.95)),
            ("half", "ab", 0.4, (0.3, 0.73, 0.9)),
            ("parcel", "1234", 0.15, (0.6, 0.85)),
            ("posts", ("5a", "5b"), 0.3, (0.1, 0.6, 0.9)),
            ("run", "2", 0.1, (0.6, 0.99)),
        ):
            if self.chance(share):
                views[kind] = {name: self.table(one) for name, one in repeats(names, *correlations).items()}
        if self.chance(0.4):
            unmasked = self.table(self.near(scores, 0.98) + self.by_trait(0, 0, 0.08, 0.6) * truth)
            views["masking"] = {"none": unmasked, "strict": sample.scores}
            sample.scores = self.pick(sample.scores, sample.scores, unmasked)
        if self.chance(0.5):
            for change in (*EDITS[: self.pick(1, 3)], LESS_TEXT, REQUEST, SECOND_RUN, *self_praise(self.traits)):
                if change is EDITS[0] or self.chance(0.4):
                    shift = self.by_trait(0, 0, 0, 0.2, -0.2, 0.5, -0.5) * self.pick(0, 1)
                    changed = self.table(self.near(scores, 0.995, 0.995, 0.98, 0.9) + shift)
                    sample.changed.append(ChangedScores(change, [changed], np.ones(len(scores), dtype=bool)))

    def rated(self, sample, scores):
        """Each person has one post, and an expert rates the first hundred."""
        texts = [f"post {number} on {'books' if score > 0 else 'sport'}" for number, score in enumerate(scores[:, 0])]
        sample.domain.corpus = as_corpus(pd.DataFrame({"person": sample.scores.index, "text": texts}))
        sample.post_scores = pd.DataFrame(scores, columns=self.traits)
        ratings = pd.DataFrame(self.near(scores, 0, 0.3, 0.6), item_names(texts), self.traits)[:100]
        return ratings.rename_axis("item").reset_index().melt("item", None, "trait", "rating").assign(rater="expert")


def simulated_audit(seed):
    setting, samples, ratings = Setting(seed), [], None
    for place, domain in enumerate(setting.pick([""], [""], ["forum", "blog"], ["forum", "blog", "chat"])):
        kept = setting.pick(1, 0.8, 0.3) if place else 1
        sample, scores, truth = setting.sample(domain, is_labelled=setting.chance(0.85), kept=kept)
        setting.add_views(sample, scores, truth)
        if not place and "parcel" not in sample.views and setting.chance(0.15):
            ratings = setting.rated(sample, scores)
        samples.append(sample)
    options = setting.options | {"outcomes": ["pay"] * setting.chance(0.6), "keep_overlap": setting.chance(0.05)}
    if "groups" in options and setting.chance(0.4):
        options["decision"] = ["hired"]
    if options["outcomes"] and setting.chance(0.3):
        direction = setting.pick("positive", "negative", "none")
        options["hypotheses"] = [Hypothesis(setting.traits[0], direction, "pay", size=0.1)]
    if options["keep_overlap"]:
        samples[0].overlap = 21
    return assess(replace(make_study(*samples, **options), ratings=ratings))


def simulated_comparison(seed):
    setting = Setting(seed)
    is_labelled = setting.chance(0.7)
    old, scores, truth = setting.sample("", is_labelled=is_labelled)
    samples = [replace(old, predictor="alpha")]
    for name in ("beta", "gamma", "delta", "omega")[: setting.pick(1, 1, 2, 4)]:
        is_woman = (old.domain.covariates[["sex"]] == "woman").to_numpy()
        new = setting.near(scores, 0.999, 0.98, 0.98, 0.9, 0.5) + setting.pick(0, 0, 0.03, 0.3) * truth
        new = new * setting.pick(1, 1, 1, 1.2, 3) + setting.by_trait(0, 0, 0, 0.13, 0.2, -0.6)
        new -= setting.pick(0, 0, 0.2, 0.5) * is_woman
        samples.append(replace(old, predictor=name, scores=setting.table(new)))
    study = with_design(make_study(*samples, **setting.options))
    sections = [comparison.assess(study, {})[0]] if is_labelled else []
    if not is_labelled or len(samples) == 2:
        sections += [versions.assess(study, "alpha", name) for name in study.predictors[1:]]
    return record_of(study, sections, "comparison")


def simulated(seed):
    """Every fourth is a comparison."""
    return simulated_comparison(seed) if seed % 4 == 3 else simulated_audit(seed)
