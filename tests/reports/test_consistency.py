"""Over many simulated audits, sound and faulty, every sentence agrees with its numbers and with the grid.

benchmarks/consistency.py runs the same checks over more. Planted contradictions show that each check can fail.
"""

import copy

import pytest
from msgspec.structs import replace

from reports.record import Estimate, Finding
from tests.reports import page_checks, record_checks
from tests.reports.record_checks import NO, UNCLEAR, YES
from tests.reports.simulated import simulated


@pytest.fixture(scope="module")
def audits():
    return [simulated(seed) for seed in range(32)]


@pytest.fixture(scope="module")
def pages(audits):
    return [(audit, page) for audit in audits for page in page_checks.pages_of(audit)]


def test_no_record_contradicts_itself(audits):
    assert [complaint for audit in audits for complaint in record_checks.record_complaints(audit)] == []
    seen = {
        (section.evidence, one.verdict) for audit in audits for section in audit.sections for one in section.judgements
    }
    kinds = {kind for kind, _ in seen}
    assert len(kinds) == 13 and all(sum((kind, one) in seen for one in (YES, NO, UNCLEAR)) > 1 for kind in kinds)


@pytest.mark.parametrize("check", page_checks.CHECKS)
def test_no_page_contradicts_itself(check, pages):
    assert [complaint for audit, page in pages for complaint in check(audit, page)] == []


def flip(section):
    section.judgements[0].verdict = NO if section.judgements[0].verdict is YES else YES


def reword(old, new):
    def plant(section):
        for finding in section.findings:
            finding.text = finding.text.replace(old, new)

    return plant


def add(text, weight=50):
    return lambda section: section.findings.append(Finding("planted", text, weight))


def deny_the_yeses(section):
    section.judgements = [replace(one, elsewhere=[]) for one in section.judgements if one.verdict is YES]
    section.findings = [Finding("planted", "Reliability: a problem.", 72)]


def bury(code):
    def plant(section):
        for finding in (finding for finding in section.findings if finding.code == code):
            finding.weight = 40

    return plant


def add_row(statistic, *ends):
    return lambda section: section.tables[0].add(statistic, Estimate(*ends))


@pytest.mark.parametrize(
    ("check", "kind", "plant"),
    [
        ("verdicts_follow_from_their_standards", "robustness", flip),
        ("intervals_are_possible", "factorial", add_row("mean_abs_r", 0.03, -0.02, 0.1)),
        ("intervals_are_possible", "signal", add_row("plain_r", 0.3, 0.35, 0.5)),
        ("numbers_are_rows", "reliability", add("Retest r is .31 [.29, .97].")),
        ("numbers_are_rows", "leakage", add("Masking moves 377% of people.")),
        ("words_agree_with_numbers", "convergent", add("R² is negative for openness (.00).")),
        ("words_agree_with_numbers", "leakage", add("That is a fall of −.05 [−.11, .02].")),
        ("words_agree_with_numbers", "convergent", add("r is .52 [.44, .60], above the .48 of the ceiling.")),
        ("words_agree_with_numbers", "fairness", add("The ratio is .70 [.55, .89], clearly below .80.")),
        ("words_agree_with_numbers", "fairness", add("It took a few (28% against 53%): an impact ratio of .63.")),
        ("words_agree_with_numbers", "reliability", add("Half of people get another type.")),
        ("directions_agree_with_rows", "robustness", reword("raises", "lowers")),
        (
            "directions_agree_with_rows",
            "fairness",
            reword("“man” is scored lower than “woman”", "“woman” trails “man”"),
        ),
        ("findings_agree_with_verdicts", "signal", flip),
        ("findings_agree_with_verdicts", "reliability", deny_the_yeses),
        ("findings_agree_with_verdicts", "versions", reword("differ from the old ones", "are the same as before")),
        ("nothing_clear_is_buried", "fairness", bury("adverse_impact")),
        ("nothing_clear_is_buried", "comparison", bury("lead")),
        ("nothing_clear_is_buried", "comparison", add("A remark.", 200)),
        ("wording_is_plain_and_short", "leakage", add("See the masking ladder.")),
        ("wording_is_plain_and_short", "signal", add("Give --covariates.")),
        ("wording_is_plain_and_short", "signal", add("word " * 36)),
    ],
)
def test_a_contradiction_in_a_record_is_found(check, kind, plant, audits):
    def complaints(audit, section):
        plant(section := copy.deepcopy(section))
        return list(getattr(record_checks, check)(audit, section))

    tested = ((audit, one) for audit in audits for one in audit.sections if one.evidence == kind and one.tables)
    assert any(complaints(*pair) for pair in tested if pair[1].judgements or kind == "comparison")


@pytest.mark.parametrize(
    ("check", "old", "new"),
    [
        ("the_grid_prints_the_record", "**Unclear**", "**Yes**"),
        ("the_grid_prints_the_record", "** .4", "** .5"),
        ("the_grid_prints_the_record", "blog: No", "blog:"),
        ("the_grid_prints_the_record", "†", ""),
        ("the_answers_follow_from_the_grid", "is too weak to", "is strong enough to"),
        ("the_answers_follow_from_the_grid", "is not repeatable enough", "is repeatable"),
        ("the_answers_follow_from_the_grid", "it is not known whether it", "it"),
        ("the_answers_follow_from_the_grid", "(r = .", "(r = 1."),
        ("the_answers_follow_from_the_grid", "whether it ", "whether it follows its own trait most or "),
        ("the_summary_follows_from_the_grid", "No score is shown to be", "Every score is"),
        ("the_summary_follows_from_the_grid", "There are clear failures on", "There are"),
        ("the_summary_follows_from_the_grid", "is not established", "is shown"),
        ("sections_open_with_their_verdicts", "**Unclear for", "**Yes for"),
        ("no_fault_is_left_off", "an impact ratio of", ""),
        ("the_screen_is_plain", "The score tracks", "The optimal predictor tracks"),
        ("html_says_the_same", "too weak", "strong enough"),
    ],
)
def test_a_contradiction_on_a_page_is_found(check, old, new, pages):
    planted = ((audit, page._replace(text=page.text.replace(old, new))) for audit, page in pages if old in page.text)
    assert any(list(getattr(page_checks, check)(*pair)) for pair in planted)
