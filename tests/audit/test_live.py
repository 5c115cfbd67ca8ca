import numpy as np
import pandas as pd
import pytest

import validity
from reports.record import Verdict
from tests.studies import estimate, width
from tests.text.test_word_profiles import writers
from validity.auditing.simulation import simulate_corpus
from validity.errors import InputError
from validity.output import claimed_folder
from validity.predictors.control import RandomWeights
from validity.readers import ReadOptions


def section(record, evidence):
    return next(section for section in record.sections if section.evidence == evidence)


def party_counter(texts):
    return {"extraversion": [text.count("party") - text.count("quiet") for text in texts]}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, validity.demo(folder)


@pytest.fixture(scope="module")
def posts():
    return simulate_corpus("forum", 60, "x", np.random.default_rng(5))


def test_the_demo_finds_what_was_simulated(demo):
    folder, record = demo
    assert record.simulated and "imulated" in (folder / "report.html").read_text()
    verdicts = {(part.evidence, j.trait): j.verdict for part in record.sections for j in part.judgements}
    assert verdicts["convergent", "extraversion"] == Verdict.SUPPORTED
    assert verdicts["convergent", "agreeableness"] == Verdict.CONTRADICTED
    assert verdicts["generalizability", "conscientiousness"] == Verdict.CONTRADICTED
    drift = next(finding for finding in section(record, "reliability").findings if finding.code == "drift")
    assert "neuroticism" in drift.text and "openness" not in drift.text


def test_a_score_file_and_the_live_predictor_agree(demo):
    folder, live = demo
    from_file = validity.audit(folder / "data/scores.csv", truth=folder / "data/truth.csv", evidence="convergent")
    expected = estimate(section(live, "convergent"), "pearson_r", "openness", "forum").value
    assert estimate(section(from_file, "convergent"), "pearson_r", "openness").value == pytest.approx(expected)


def test_people_from_training_are_left_out_and_counted(demo, posts):
    folder, _ = demo
    fresh = posts.assign(text=posts["text"] + " Bye.")
    corpus = pd.concat([pd.read_csv(folder / "data/train.csv").head(40 * 50), fresh])
    options = {"predictors": [folder / "model"], "corpora": {"mixed": corpus}, "evidence": "convergent"}
    record = validity.audit(**options)
    (left_out,) = record.provenance.exclusions
    assert 30 <= left_out.people <= 50 and record.people == {"mixed": 110 - left_out.people}
    assert validity.audit(**options, keep_overlap=True).people == {"mixed": 110}


def test_labels_can_come_from_a_second_file_under_a_name_of_ones_own(posts):
    truth = posts.drop_duplicates("person")[["person", "extraversion"]].rename(columns={"extraversion": "zest"})
    record = validity.audit(
        predictors=[lambda texts: {"zest": party_counter(texts)["extraversion"]}],
        corpora={"forum": posts[["person", "text"]]},
        truth=truth,
        evidence="convergent",
    )
    assert estimate(section(record, "convergent"), "pearson_r", "zest", "forum").low > 0


def test_an_id_in_two_corpora_is_not_joined_blindly(posts):
    options = {"predictors": [party_counter], "corpora": {"a": posts, "b": posts}, "evidence": "convergent"}
    truth = posts.drop_duplicates("person")[["person", "openness"]].rename(columns={"openness": "extraversion"})
    with pytest.raises(InputError, match=r"truth={'NAME': 'FILE'}"):
        validity.audit(**options, truth=truth)
    convergent = section(validity.audit(**options, truth={"b": truth}), "convergent")
    assert estimate(convergent, "pearson_r", "extraversion", "a") != estimate(
        convergent, "pearson_r", "extraversion", "b"
    )


def test_a_wrong_column_is_refused_before_any_scoring(posts):
    with pytest.raises(InputError, match="`groups` names 'sex'"):
        validity.audit(predictors=pytest.fail, corpora={"forum": posts}, groups="sex")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": "convergent:extravursion"}, "`require` names"),
        ({"cutoffs": {"grit": 1}}, "`cutoffs` names"),
        ({"truth": pd.DataFrame({"person": ["x0001"], "type": ["INFJ"]})}, "none of the predicted traits"),
        ({"retest": "missing.csv"}, "missing.csv"),
        ({"reading": ReadOptions(ignore=["nothing"])}, "nothing"),
        ({"rating_sheet": __file__}, "may hold ratings"),
        ({"rating_sheet": f"{__file__}/sheet.csv"}, "could not be written"),
        ({"rating_sheet": "sheet.csv", "evidence": "convergent"}, "content among"),
        ({"rating_sheet": "out/estimates.csv", "out": "out"}, "is an input"),
    ],
)
def test_a_wrong_option_costs_at_most_a_few_texts(options, message, posts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    asked = []
    with pytest.raises(InputError, match=message):
        validity.audit(
            predictors=[lambda texts: asked.extend(texts) or party_counter(texts)], corpora={"forum": posts}, **options
        )
    assert len(asked) <= 10


def test_an_audit_does_not_replace_its_predictors_file(posts, tmp_path):
    with claimed_folder(tmp_path, "audit"):
        (tmp_path / "estimates.csv").write_text("id,openness\nt1,3\n")
    with pytest.raises(InputError, match="is an input"):
        validity.audit(predictors=[f"upload:{tmp_path}/estimates.csv"], corpora={"forum": posts}, out=tmp_path)


def test_labels_of_other_traits_are_named_and_failures_are_totalled(posts, caplog):
    def fussy(texts):
        return {"zest": [{0: 1, 1: 2}[len(text) % 2 if len(text) % 3 else len(text)] for text in texts]}

    record = validity.audit(predictors=[fussy], corpora={"forum": posts}, evidence="convergent")
    assert "none of the traits that forum has labels for" in record.provenance.inputs[-1].notes[-1]
    (left_out,) = record.provenance.exclusions
    assert left_out.people > 3 and f"could not score {left_out.people} of" in caplog.text


def test_a_post_that_masking_leaves_alone_is_encoded_once(posts):
    class Counting(RandomWeights):
        def score(self, texts, bundles, *, run=0):
            seen.extend(texts)
            return super().score(texts, bundles)

    seen = []
    corpus = posts.assign(text=[f"post {row}" + " INFJ" * (row % 4 == 0) for row in range(len(posts))])
    validity.audit(predictors=[Counting(["openness"], 0)], corpora={"forum": corpus}, evidence="leakage")
    last = len(posts) // 4 * 4 - 4
    assert [seen.count(text) for text in (f"post {last + 1}", f"post {last}", f"post {last} INFJ")] == [1, 1, 1]


def test_an_audit_of_a_predictor_that_fails_on_most_people_stops(posts):
    def fussy(texts):
        return [{"openness": len(text)} if len(text) % 5 == 0 else None for text in texts]

    with pytest.raises(InputError, match=r"scored only \d+ of the 60 people"):
        validity.audit(predictors=[fussy], corpora={"forum": posts}, evidence="convergent")


def test_a_person_under_several_ids_counts_once():
    once = writers(60)
    corpus = pd.concat([once.assign(person=once["person"] + copy) for copy in "abcd"], ignore_index=True)

    def counter(texts):
        return {"introverted": [text.count("w1 ") for text in texts]}

    widths = []
    for posts in (once, corpus):
        record = validity.audit(predictors=counter, corpora={"chat": posts}, evidence="signal", resamples=300)
        widths.append(width(section(record, "signal").judgements[0].estimate))
    assert widths[1] > 0.75 * widths[0]
