"""What a reader needs in order to follow a section without the manual."""

import re

import numpy as np
import pytest

from reports.record import Estimate
from tests.studies import make_sample, make_study, noisy
from validity.auditing.record import assess
from validity.evidence.verdicts import a_fall


@pytest.fixture(scope="module")
def sections():
    rng = np.random.default_rng(0)
    truth = rng.standard_normal((400, 3))
    covariates = {
        "status": np.where(noisy(truth[:, 0], 0.6, rng) > 0.5, "left", "active"),
        "sex": np.resize(["f", "m"], 400),
    }
    sample = make_sample(noisy(truth, 0.7, rng), truth, covariates, resamples=100)
    study = make_study(sample, outcomes=["status"], groups=["sex"])
    return {section.evidence: section for section in assess(study).sections}


def test_each_section_lists_the_works_that_it_cites_and_no_others(sections):
    assert any(reference.startswith("Novikov") for reference in sections["convergent"].references)
    for section in sections.values():
        told = [*section.methods, *(item.text for item in section.findings), *(f.caption for f in section.figures)]
        years = set(re.findall(r"(?:19|20)\d\d(?=[);])", " ".join(told)))
        assert years == set(re.findall(r"\((\d{4})\)\.", " ".join(section.references))), section.evidence


def test_a_relation_with_a_two_valued_outcome_says_which_value_is_high(sections):
    criterion = sections["criterion"]
    assert "with status (left = 1)" in criterion.judgements[0].reason
    assert criterion.judgements[0].about == "status, left = 1"
    assert criterion.figures[0].points[0].panel == "status (left = 1)"


def test_a_negative_fall_is_told_as_a_rise():
    assert a_fall(Estimate(0.12, 0.05, 0.2)) == "a fall of .12 [.05, .20]"
    assert a_fall(Estimate(-0.05, -0.11, 0.02)) == "a rise of .05 [−.02, .11]"
