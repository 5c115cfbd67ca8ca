"""Over many simulated audits, sound and faulty, the page agrees with itself and with its numbers."""

import html
import re

import numpy as np
import pytest

import reports
from reports import overview
from reports.record import Verdict
from reports.wording import number
from tests.studies import frame, make_sample, make_study, noisy
from validity.auditing.record import assess
from validity.evidence.study import ChangedScores
from validity.predictors.changes import EDITS

NUMBER = r"(−?\d*\.\d+)"


def simulated(seed):
    """Each fault is planted or not at random."""
    rng = np.random.default_rng(seed)
    n, r = rng.choice([60, 250, 900]), rng.choice([-0.3, 0.05, 0.35, 0.65, 0.65])
    is_binary, bias, true_gap, drift, shift, loss = rng.random(6) < 0.4
    second = (np.arange(n) % 2)[:, None]
    truth = rng.standard_normal((n, 2)) + true_gap * second
    scores = noisy(truth, r, rng) + 0.6 * bias * second
    covariates = {"sex": np.where(second[:, 0], "f", "m"), "pay": noisy(truth[:, 0], 0.4, rng)}
    home = make_sample(scores, truth > 0.5 if is_binary else truth, covariates, domain="home", resamples=100)
    home.views["occasion"] = {"early": home.scores, "late": frame(noisy(scores, 0.93, rng) + 0.4 * drift)}
    home.changed = [ChangedScores(EDITS[0], [frame(noisy(scores, 0.98, rng) + 0.4 * shift)], np.ones(n, dtype=bool))]
    others = rng.standard_normal((n, 2))
    away = make_sample(noisy(others, r * (1 - loss), rng), others, domain="away", resamples=100, seed=1)
    return assess(make_study(home, away, groups=["sex"], outcomes=["pay"]))


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())


@pytest.fixture(scope="module")
def audits():
    """Each with its first screen. Drawing the figures would take most of the time."""
    found = [simulated(seed) for seed in range(24)]
    for section in (section for audit in found for section in audit.sections):
        section.figures = []
    return [(audit, reports.render(audit).partition("<main>")[2].partition("<nav")[0]) for audit in found]


def test_a_problem_stands_only_beside_a_no(audits):
    seen = set()
    for _, screen in audits:
        rows = dict(re.findall(r'(?s)<tr><th scope="row"><a href="#(section-\d+)"(.*?)</tr>', screen))
        for target, heading in re.findall(r'<li class="fault"><a href="#(section-\d+)">\w+: (.*?)</a>', screen):
            answers = set(re.findall(r'class="word">(.*?)<', rows[target])) - {"Not tested"}
            assert (heading == "a problem") == ("No" in answers)
            assert heading.startswith("meets its rule") == (answers == {"Yes"})
            seen.add(heading)
    assert len(seen) == 3


def test_every_kind_of_fault_is_on_the_first_screen(audits):
    for audit, screen in audits:
        faults = {}
        for section in audit.sections:
            for finding in section.findings:
                if finding.weight >= overview.FAULT_WEIGHT or "clearly below" in finding.text:
                    faults.setdefault(finding.code, []).append(finding.text)
        assert [code for code, texts in faults.items() if not any(text in plain(screen) for text in texts)] == []


def test_a_reason_shows_the_number_that_was_judged_and_only_unclear_asks_for_people(audits):
    for judgement in (one for audit, _ in audits for section in audit.sections for one in section.judgements):
        if judgement.verdict in (Verdict.SUPPORTED, Verdict.CONTRADICTED):
            sizes = [number(abs(judgement.estimate.value), digits) for digits in (2, 3)]
            assert any(size in judgement.reason for size in sizes), judgement
            assert not re.search("cannot place|earns no Yes|settle", judgement.reason), judgement
        elif judgement.verdict is Verdict.INCONCLUSIVE:
            assert re.search("settle|too close to call|people in each group", judgement.reason), judgement


def test_every_sentence_agrees_with_its_own_numbers(audits):
    checked = 0
    for section in (section for audit, _ in audits for section in audit.sections):
        for text in [*(one.reason for one in section.judgements), *(one.text for one in section.findings)]:
            assert not re.search(r"[{}]|\bnan\b|\bNone\b|negative[^.]*\(\.00\)", text), text
            for found in re.findall(rf"{NUMBER} \[{NUMBER}, {NUMBER}\]", text):
                value, low, high = (float(part.replace("−", "-")) for part in found)
                assert low <= value <= high, text
                checked += 1
            for high, limit in re.findall(rf"{NUMBER}\][^\[]*?, clearly below {NUMBER}", text):
                assert float(high) <= float(limit), text
    assert checked > 500
