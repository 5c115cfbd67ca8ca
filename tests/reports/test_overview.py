"""The pages that answer."""

import re

import pytest
from msgspec.structs import replace

import reports
from reports import advice, appendix
from reports.answers import in_short, section_answer, trait_answers, untested
from reports.chapters import chapters
from reports.grid import grids, tally
from reports.opening import opening
from reports.overview import Statement
from reports.questions import QUESTIONS
from reports.record import Estimate, Exclusion, Finding, Judgement, Standard, Verdict
from tests.reports.records import PROVENANCE, full_record, record, section, whole_record
from validity.cli.summary import print_summary
from validity.kinds import KINDS

YES, NO, UNCLEAR, UNTESTED = Verdict.SUPPORTED, Verdict.CONTRADICTED, Verdict.INCONCLUSIVE, Verdict.NOT_ASSESSED
R = Standard("r with the labels", "r", 0.5)


def judged(verdict, value=0.6, domain="forum", trait="openness", **fields):
    return Judgement(trait, verdict, "", domain, Estimate(value, value - 0.05, value + 0.05), standard=R, **fields)


def audit_of(**kinds):
    return record(
        *(section(kind, judgements=[one]) for kind, one in kinds.items()),
        traits=["openness"],
        people={"forum": 90, "reddit": 80},
    )


def answer(**kinds):
    (told,) = trait_answers(audit_of(**kinds), "model")
    return told.whole


def test_every_kind_has_plain_words_and_a_request_without_flags():
    for kind in KINDS:
        assert all(QUESTIONS[kind]) and "--" not in "".join(QUESTIONS[kind])


def test_an_answer_says_what_is_shown_ruled_out_and_not_known():
    assert answer(
        signal=judged(YES, 0.31),
        convergent=judged(NO, 0.33),
        reliability=judged(YES),
        robustness=judged(NO, about="typos"),
        fairness=judged(UNCLEAR),
        incremental=judged(NO),
    ) == (
        "The score is too weak to stand in for the questionnaire, though it does track this trait (r = .33 in forum). "
        "It is repeatable, but moves with irrelevant edits (in forum, typos); it is not known whether it works alike "
        "across groups."
    )


@pytest.mark.parametrize(
    ("signal", "words"),
    [
        (judged(NO, 0.02), "does not track"),
        (judged(UNCLEAR, 0.12), "cannot show whether"),
        (judged(NO, -0.6, ground="reversed"), "is reversed"),
        (judged(YES, 0.2, ground="confounded"), "largely from other things"),
        (judged(UNCLEAR, 0.99, ground="copy"), "a copy of the labels"),
        (Judgement("openness", UNTESTED, ""), "Nothing here tests"),
    ],
)
def test_a_repeatable_score_that_is_not_shown_to_track_its_trait_gets_no_praise(signal, words):
    text = answer(signal=signal, reliability=judged(YES))
    assert words in text and "The score tracks" not in text and "does not make it right" in text


def test_another_corpus_that_denies_a_yes_is_in_the_answer_the_grid_and_the_section():
    weak = judged(NO, 0.28, "reddit")
    kinds = {"signal": judged(YES), "convergent": judged(YES, 0.7, elsewhere=[weak, judged(YES, 0.68, "blog")])}
    assert "in reddit it is too weak (r = .70 in forum, .28 in reddit)" in answer(**kinds)
    assert "is not repeatable enough (in reddit)" in answer(reliability=judged(YES, elsewhere=[weak]))
    audit = audit_of(**kinds)
    line = grids(audit, "model")[0].lines[1]
    assert line.cells[0].lines == ["Yes", ".70 [.65, .75]", "reddit: No .28"]
    assert "Yes needs .50 or more" in line.basis and "forum" in line.basis
    assert section_answer(audit, audit.sections[1])[-1][:2] == ("Different in reddit:", "No for openness.")


def test_the_same_verdict_on_a_clearly_lower_number_is_shown():
    audit = audit_of(signal=judged(YES, 0.9, elsewhere=[judged(YES, 0.6, "reddit")]))
    assert grids(audit, "model")[0].lines[0].cells[0].notes == ("reddit: .60",)


def test_rounding_never_hides_why_a_verdict_fell():
    (cell,) = grids(audit_of(convergent=judged(NO, 0.447)), "model")[0].lines[0].cells
    assert cell.lines == ["No", ".447 [.397, .497]"]


def test_a_verdict_that_its_number_does_not_explain_is_marked_and_explained():
    audit = audit_of(fairness=judged(UNCLEAR, caveat="the scores are not shown to track openness"))
    (grid,) = grids(audit, "model")
    assert grid.lines[0].cells[0].answer == "Unclear†" and "†" in appendix.key(audit, [grid])[0]
    assert "not shown to track" in section_answer(audit, audit.sections[0])[0].text


def test_the_first_words_say_what_can_stand_in_and_what_failed():
    weak = audit_of(convergent=judged(NO), robustness=judged(NO), reliability=judged(YES, elsewhere=[judged(NO)]))
    assert in_short(weak, "model").text == (
        "No score is shown to be strong enough to stand in for the questionnaire. There are clear failures on "
        "repeatability and irrelevant edits. Fairness across groups is not established."
    )
    local = audit_of(convergent=judged(YES, elsewhere=[judged(UNCLEAR)]), fairness=judged(YES), incremental=judged(NO))
    assert in_short(local, "model").text.endswith("stand in for the questionnaire, though not in every corpus.")
    assert "was not tested" in in_short(audit_of(reliability=judged(YES)), "model").text


def test_agreement_of_halves_is_never_called_repeatable():
    audit = audit_of(reliability=judged(YES))
    audit.sections[0].table("Halves", {}).add("split_half", Estimate(0.8), "openness")
    assert "repeatable" not in reports.render(audit, "markdown") and "Not a retest" in reports.render(audit, brief=True)


def test_observers_are_not_called_the_questionnaire():
    audit = audit_of(signal=judged(YES), convergent=judged(YES))
    audit.provenance = type(audit.provenance)({}, 0, 1, 0.95, settings={"labels_by": "observers"})
    assert "stand in for the observers' rating" in trait_answers(audit, "model")[0].text
    assert "questionnaire" not in reports.render(audit, "markdown", brief=True)


def test_what_was_not_tested_is_asked_for_once_and_what_was_left_out_takes_one_line():
    lacking = [section(kind, missing=["Give --outcome."]) for kind in ("criterion", "incremental", "fairness")]
    left_out = section("content", missing=["Add content to --evidence."])
    left_out.question = ""
    audit = record(section("signal", judgements=[judged(UNCLEAR, people_needed=900)]), *lacking, left_out)
    asked = [one.text for one in advice.requests(audit)]
    assert [text.split()[2] for text in asked] == ["sex,", "that", "data"] and "about 900 in all" in asked[2]
    assert untested(audit, "model").startswith("whether the score works alike")
    assert " Content.** Not tested. It was left out of this audit.\n" in reports.render(audit, "markdown")


def test_no_kind_of_fault_is_crowded_off_the_first_screen_or_the_brief():
    audit = full_record()
    audit.sections[0].findings = [Finding(f"c{n}", f"Fault {n}.", 80 - n) for n in range(7)]
    audit.sections[2].findings = [Finding("adverse_impact", text, 70) for text in ("Worst.", "Another.")]
    for brief in False, True:
        told = [one.text for one in opening(audit, brief=brief).parts[0].warnings]
        assert told[:7] == [f"Fault {n}." for n in range(7)] and "Worst." in told and (brief or "Another." in told)


@pytest.mark.parametrize(("verdict", "lead"), [(YES, "Reliability, despite the Yes."), (NO, "Reliability.")])
def test_a_fault_outside_the_rule_does_not_deny_the_yeses(verdict, lead):
    audit = record(section("reliability", judgements=[judged(verdict)], findings=[Finding("drift", "It drifts.", 72)]))
    assert [one.lead for one in advice.warnings(audit, "model")] == [lead]


def test_many_traits_are_answered_in_groups_and_each_keeps_its_cell():
    traits = [f"facet {n}" for n in range(12)]
    judgements = [judged(NO if n < 4 else YES, n / 100, trait=trait) for n, trait in enumerate(traits)]
    made = opening(record(section("signal", judgements=judgements), traits=traits))
    _, first, _ = made.parts[0].answers
    assert first.lead == "facet 0, facet 1, facet 2 and facet 3:" and "(r = .00 to .03 in forum)" in first.text
    assert [name for grid in made.grids for name in grid.headings] == traits


def test_an_answer_that_is_the_same_word_for_word_is_given_once():
    grounds = {"openness": "confounded", "grit": "confounded", "warmth": ""}
    signal = section("signal", judgements=[judged(NO, 0.0, trait=trait, ground=own) for trait, own in grounds.items()])
    told = trait_answers(record(signal, traits=list(grounds)), "model")
    assert [one.lead for one in told] == ["openness and grit:", "warmth:"]


def test_a_no_from_another_corpus_is_named_in_a_grouped_answer_and_counted_in_the_tally():
    traits = ["openness", "grit", "warmth"]
    away = {trait: [judged(NO, 0.2, "reddit", trait)] for trait in traits[:2]}
    reliability = [judged(YES, trait=trait, elsewhere=away.get(trait, [])) for trait in traits]
    audit = record(
        section("signal", judgements=[judged(YES, trait=trait) for trait in traits]),
        section("reliability", judgements=reliability),
        traits=traits,
        people={"forum": 90, "reddit": 80},
    )
    (told,) = trait_answers(audit, "model", grouped=True)
    assert told.sequel == "It is not repeatable enough (openness and grit in reddit)."
    assert [[line.basis, *line.cells[0].lines] for line in tally(audit).lines] == [
        ["In forum.", "3 Yes"],
        ["In forum.", "3 Yes", "in another corpus, No for 2"],
    ]


def test_every_list_says_which_predictor_it_is_about():
    _, second = opening(whole_record(predictors="ab")).parts
    assert second.lists.keys() > {"The answer: predictor b"} and all(one.endswith(" b") for one in second.lists)


def test_a_crowded_brief_keeps_what_is_ruled_out_and_gives_up_what_is_open():
    audit = whole_record(predictors="ab")
    full, brief = (
        " ".join(one.sequel for part in opening(audit, brief=brief).parts for one in part.answers[1:])
        for brief in (False, True)
    )
    assert "whether" in full and "whether" not in brief
    assert "moves with irrelevant edits" in brief


def test_each_predictor_says_who_was_left_out_for_it():
    lost = replace(PROVENANCE, exclusions=[Exclusion("trained on", 70, "a", "forum")])
    sections = (section("signal", name, judgements=[judged(YES)]) for name in "ab")
    first, second = opening(record(*sections, predictors=["a", "b"], provenance=lost)).parts
    assert first.answers[-1].text == "70 people in forum (trained on)."
    assert "trained on" not in repr(second)


def test_captions_name_the_predictor_and_the_corpus_even_if_they_share_a_name():
    for chapter in chapters(full_record(["grit"], ["essays"], ["essays"])):
        shown = [*chapter.plates, *chapter.supporting_plates, *chapter.supporting_sheets]
        assert all(one.title.endswith("(predictor essays; corpus essays)") for one in shown)


def test_a_sections_figure_holds_the_judged_numbers_and_the_threshold():
    audit = full_record()
    (plate,) = chapters(audit)[0].plates
    judgements = [one for own in audit.sections[0].judgements for one in (own, *own.elsewhere)]
    assert [(point.estimate, point.series) for point in plate.figure.points] == [
        (one.estimate, one.domain) for one in judgements
    ]
    assert [(mark.value, mark.yes) for mark in plate.figure.benchmarks] == [(0.5, "above")]


def test_another_corpus_has_the_dagger_too_where_its_number_did_not_decide():
    held_back = judged(UNCLEAR, 0.7, "reddit", caveat="the scores are not shown to track openness")
    audit = audit_of(criterion=judged(YES, elsewhere=[held_back]))
    (grid,) = grids(audit, "model")
    assert grid.lines[0].cells[0].notes == ("reddit: Unclear† .70",)
    assert "not shown to track the trait" in appendix.key(audit, [grid])[0]


def test_what_differs_only_by_corpus_is_told_once_under_the_figure():
    away = judged(YES, domain="reddit", about="allowing for age")
    figure = chapters(audit_of(signal=judged(YES, about="allowing for gender", elsewhere=[away])))[0].plates[0].figure
    assert {point.at for point in figure.points} == {"openness"}
    assert figure.caption == "In forum: allowing for gender. In reddit: allowing for age."


def test_a_figure_of_two_quantities_says_why_its_panels_have_gaps():
    halves = replace(judged(YES, domain="reddit"), standard=Standard("two halves", "halves", 0.7))
    figure = chapters(audit_of(reliability=judged(YES, elsewhere=[halves])))[0].plates[0].figure
    assert "drawn once for each corpus" in figure.caption


def test_methods_keep_to_the_order_of_the_evidence_with_several_predictors():
    told = [("signal", "One."), ("fairness", "Three."), ("signal", "Two.")]
    audit = record(*(section(kind, methods=[text]) for kind, text in told))
    assert appendix.methods(audit).endswith("One. Two. Three.")


@pytest.mark.parametrize("predictors", [["a"], ["a", "b", "c"]])
def test_a_brief_counts_every_request_that_it_leaves_out(predictors, monkeypatch):
    monkeypatch.setattr(advice, "requests", lambda audit: [Statement("", f"Request {at}.") for at in range(9)])
    *kept, last = opening(full_record(predictors=predictors), brief=True).requests
    assert last.text.endswith(f"(The full report has {8 - len(kept)} more.)")


def test_methods_and_references_are_told_once():
    audit = full_record(["grit"], [""], predictors=["a", "b"])
    assert appendix.methods(audit).startswith("We audited a predictor. We assessed convergent")
    assert appendix.methods(audit).count("convergent") == 1
    assert appendix.references(audit) == ["Abel, B. (1999). First.", "Zed, A. (2000). Last."]


def test_the_terminal_summary_fits_and_holds_no_control_character(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    traits = ["\x1b[2Jred\rtrait", *(f"facet {n}" for n in range(29))]
    print_summary(full_record(traits, [""]), "out")
    printed = capsys.readouterr().out
    assert all(line.isprintable() and len(line) <= 80 for line in printed.split("\n"))
    assert re.search(r"Convergent +(Yes|No|Unclear) \.\d\d", printed)
    for part in ("Simulated data", "facet 28", "Not tested: fairness", "report.html"):
        assert part in printed


def test_a_comparison_opens_with_its_results_and_its_ranking(capsys):
    made = section("comparison", "", findings=[Finding("ranking", "First is ahead.", 60)])
    for name, r in ("first", 0.6), ("second", 0.4):
        made.table("Ranking", {"r": "r"}).add("r", Estimate(r, r - 0.1, r + 0.1), "mean", detail=name)
    audit = record(made, kind="comparison", predictors=["second", "first"])
    print_summary(audit, "out")
    assert "second  .40 [.30, .50]" in capsys.readouterr().out
    assert "First is ahead." in reports.render(audit).partition("<nav")[0]
    assert all(".30," in reports.render(audit, format, brief=True) for format in reports.FORMATS)


def test_a_section_shows_every_fault_and_loses_no_remark():
    faults = [Finding("drift", f"fault {n}", 70) for n in range(4)]
    (chapter,) = chapters(record(section(findings=[Finding("r", "remark", 30), *faults])))
    assert chapter.findings == faults and chapter.small_print[0][:2] == ("Also found.", "remark")


def test_repr_is_one_short_line():
    assert repr(full_record(domains=[""])) == "<Validity audit: model; 5 traits; 1,200 people>"
