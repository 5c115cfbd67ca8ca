"""Degenerate data leaves estimates undefined, with a reason, in evidence on outcomes, groups and domains."""

import numpy as np
import pytest

from reports.record import Verdict
from tests.studies import frame, make_sample, make_study, noisy
from validity.evidence import comparison
from validity.evidence.sections import section_of
from validity.evidence.study import Sample
from validity.settings import Hypothesis

pytestmark = pytest.mark.filterwarnings("error")


def first_column(value):
    return lambda values: np.column_stack([np.full(len(values), value), values[:, 1:]])


def holes(values):
    return np.where(np.random.default_rng(int(np.abs(values).sum())).random(values.shape) < 0.3, np.nan, values)


CASES = {
    "constant score": {"scores": first_column(0.1)},
    "constant scores": {"scores": np.ones_like},
    "no scores": {"scores": first_column(np.nan)},
    "hard scores": {"scores": lambda values: values > 0},
    "singular": {"scores": lambda values: values[:, [0, 0]], "labels": lambda values: values[:, [0, 0]]},
    "perfect": {"validity": 1},
    "one class": {"labels": first_column(1)},
    "no labels": {"labels": first_column(np.nan)},
    "one in a class": {"labels": lambda values: np.eye(*values.shape)},
    "holes": {"scores": holes, "labels": holes, "pay": holes},
    "constant outcome": {"pay": np.ones_like},
    "no outcome": {"pay": lambda values: values * np.nan},
    "five people": {"n": 5},
    "one person": {"n": 1},
}


def domain_samples(name, binary, n=80, validity=0.6, scores=np.array, labels=np.array, pay=np.array):
    rng = np.random.default_rng(len(name))
    truth = rng.standard_normal((n, 2))
    covariates = {
        "pay": pay(noisy(truth[:, 0], 0.5, rng)),
        "sex": np.resize(["f", "m"], n),
        "hired": np.where(np.arange(n) % 3, "yes", "no"),
    }
    own = make_sample(
        scores(noisy(truth, validity, rng)),
        labels(truth > 0 if binary else truth),
        covariates,
        domain=name,
        resamples=50,
        cutoffs={"openness": 0},
    )
    return own, Sample("rival", own.domain, frame(noisy(truth, validity, rng)))


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_every_section_stands(case, binary):
    study = make_study(
        *(sample for name in ("a", "bb", "ccc") for sample in domain_samples(name, binary, **CASES[case])),
        groups=["sex", "pay"],
        outcomes=["pay", "hired"],
        controls=["sex"],
        hypotheses=[Hypothesis("openness", outcome="pay"), Hypothesis("openness", group="sex", higher="f")],
        truth_reliability={"all": 0.8},
        min_group=2,
    )
    sections = [
        section_of(study, "model", kind) for kind in ("criterion", "incremental", "fairness", "generalizability")
    ]
    for section in [*sections, comparison.assess(study, {})[0]]:
        keys = [(row.statistic, row.trait, row.domain, row.detail) for row in section.rows]
        assert len(set(keys)) == len(keys)
        assert not [row for row in section.rows if row.estimate.value is None and not row.estimate.note]
        assert all(row.statistic in table.columns for table in section.tables for row in table.rows)
        assert section.missing or (section.rows and section.methods)
        assert len({judgement.trait for judgement in section.judgements}) == len(section.judgements)
        if case in ("five people", "one person", "constant scores"):
            assert {item.verdict for item in section.judgements} <= {Verdict.INCONCLUSIVE}
