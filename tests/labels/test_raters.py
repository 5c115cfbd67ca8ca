"""Raters and sources of labels, in the layouts that people save them in."""

import json

import numpy as np
import pandas as pd
import pytest

import validity
from tests.reference import BIG_FIVE, FOLDER, table
from validity import InputError, ReadOptions
from validity.cli import main
from validity.readers import read_people
from validity.stats.core.raters import RaterSums

N, ROOT_HALF = 60, 0.5**0.5


def people(values):
    return pd.DataFrame(np.round(values, 3), pd.Index([f"p{i}" for i in range(len(values))], name="person"), BIG_FIVE)


def simulated(n=N, seed=0):
    """Scores, self-reports and three observers, each the trait plus an error of the same size."""
    rng = np.random.default_rng(seed)
    traits = rng.standard_normal((n, 5))
    return [people(traits + rng.standard_normal((n, 5))) for _ in range(5)]


SCORES, SELF, *PEERS = simulated()
MEAN = sum(PEERS) / 3


def stacked(**columns):
    """A row for each person and rater. Each column has a value for the self, if there are four, and each observer."""
    tables = [SELF, *PEERS][-len(next(iter(columns.values()))) :]
    parts = [one.assign(**{name: own[at] for name, own in columns.items()}) for at, one in enumerate(tables)]
    return pd.concat(parts).reset_index().sample(frac=1, random_state=0)


def side_by_side(*patterns, names=BIG_FIVE):
    tables = zip([SELF, *PEERS][-len(patterns) :], patterns, strict=True)
    return pd.concat([one.set_axis([own.format(name) for name in names], axis=1) for one, own in tables], axis=1)


def melted(wide, *kept):
    return wide.melt(["person", *kept], var_name="trait", value_name="score")


def audited(truth, scores=SCORES, evidence="convergent", **options):
    return validity.audit(scores, truth=truth, evidence=evidence, resamples=200, **options)


def value(record, statistic, trait="openness", detail=""):
    rows = record.estimates().fillna({"detail": ""})
    (row,) = rows.query("statistic == @statistic and trait == @trait and detail == @detail").itertuples()
    return row.value


def r(first, second):
    return pytest.approx(first["openness"].corr(second["openness"]))


@pytest.mark.parametrize(("design", "tolerance"), [("crossed", 1e-8), ("nested", 1e-8), ("mixed", 0.04)])
def test_iccs_match_r(design, tolerance):
    """psych's where it has them. For the mixed design nlme's REML is another estimator of the same quantity."""
    rows = table("raters").query("design == @design")
    sums = RaterSums.of(rows["score"].to_numpy(), rows["person"].to_numpy() - 1, rows["rater"].to_numpy(), 150)
    assert sums.iccs() == pytest.approx(json.loads((FOLDER / "raters.json").read_text())[design], abs=tolerance)


@pytest.mark.parametrize("pool", [4, 40, 10**6])
def test_the_icc_of_the_mean_is_its_squared_r_with_the_trait(pool):
    rng, n = np.random.default_rng(pool), 4000
    chosen = [rng.choice(pool, rng.integers(1, 5), replace=False) for _ in range(n)]
    who, raters = np.repeat(np.arange(n), [len(own) for own in chosen]), np.concatenate(chosen)
    trait = rng.gamma(2, size=n)
    ratings = trait[who] + 1.5 * rng.standard_normal(pool)[raters] + rng.standard_normal(len(who))
    truth = np.corrcoef(trait, np.bincount(who, ratings) / np.bincount(who))[0, 1] ** 2
    assert RaterSums.of(ratings, who, raters, n).iccs()[1] == pytest.approx(truth, abs=0.035)


ONLY_OBSERVERS = {
    "rater": stacked(rater=["ann", "bo", "cy"]),
    "numbered": stacked(rater_id=[1, 2, 3]).rename(columns={"person": "target"}),
    "two ids": stacked(observer_id=["x1", "x2", "x3"]).rename(columns={"person": "video_id"}),
    "by trait": melted(stacked(Judge=[1, 2, 3]), "Judge"),
    "with their mean": pd.concat([stacked(rater=["a", "b", "c"]), MEAN.assign(rater="Average").reset_index()]),
    "columns": side_by_side("rater1_{}", "rater2_{}", "rater3_{}"),
    "lettered": side_by_side("{}_raterA", "{}_raterB", "{}_raterC"),
    "columns and their mean": side_by_side("{}_judge1", "{}_judge2", "{}_judge3").join(MEAN.round(2)),
    "value columns": pd.concat({f"Rater {i}": one.stack() for i, one in enumerate(PEERS)}, axis=1)
    .rename_axis(["person", "trait"])
    .reset_index(),
}


@pytest.mark.parametrize("layout", ONLY_OBSERVERS)
def test_raters_are_averaged(layout):
    record = audited(ONLY_OBSERVERS[layout])
    assert value(record, "pearson_r") == r(SCORES, MEAN)
    alpha = 1.5 * (1 - sum(one["openness"].var() for one in PEERS) / (3 * MEAN["openness"]).var())
    assert value(record, "rater_mean_icc") == pytest.approx(alpha)
    assert value(record, "disattenuated_r") == pytest.approx(value(record, "pearson_r") / alpha**0.5)
    assert "observers' rating" in record.sections[1].question


BOTH = {
    "source": stacked(source=["self", "peer", "peer", "peer"]),
    "source and rater": stacked(Relationship=["Self", *["Colleague"] * 3], rater=["", "a", "b", "c"]),
    "self among raters": stacked(rater=["self-report", "Ann", "Bo", "Cy"]),
    "target": stacked(rater=["target", "informant 1", "informant 2", "informant 3"]),
    "own id": stacked(rater_id=[SELF.index, "a", "b", "c"]),
    "by trait": melted(stacked(informant=["Self", "Friend", "Friend", "Friend"]), "informant"),
    "prefixes": side_by_side("self_{}", "peer1_{}", "peer2_{}", "peer3_{}"),
    "letters": side_by_side("{}_self", "{}_other1", "{}_other2", "{}_other3", names="OCEAN"),
    "phrases": side_by_side("Self-report: {}", "Mother: {}", "Father: {}", "Teacher rating: {}"),
    "plain self": side_by_side("{}", "observer_1_{}", "observer_2_{}", "observer_3_{}"),
    "two files": {"self": SELF, "observers": stacked(rater=[1, 2, 3])},
    "nameless raters": {"peers": pd.concat(PEERS), "questionnaire": SELF},
    "any names": {"panel": stacked(rater=[1, 2, 3]), "bfi": SELF},
    "four files": {"peer": PEERS[0], "self": SELF, "supervisor": PEERS[1], "friend": PEERS[2]},
}


@pytest.mark.parametrize("layout", BOTH)
def test_self_reports_and_observers_stand_side_by_side(layout):
    for labels_by, labels in (("self", SELF), ("observers", MEAN)):
        record = audited(BOTH[layout], labels_by=labels_by)
        assert value(record, "pearson_r") == r(SCORES, labels)
        assert value(record, "r_with_self") == r(SCORES, SELF)
        assert value(record, "r_with_observers") == r(SCORES, MEAN)
        assert value(record, "self_observer_r") == r(SELF, MEAN)
        assert value(record, "raters") == pytest.approx(3)
        assert ("disattenuated_r" in set(record.estimates()["statistic"])) == (labels_by == "observers")


def test_known_truth_with_unequal_raters():
    scores, own, *peers = simulated(3000)
    rows = pd.concat([one[: 1000 * count].assign(rater=count) for count, one in enumerate(peers, 1)]).reset_index()
    record = audited({"self": own, "observers": rows}, scores)
    reliability = 1 / (1 + (1 + 1 / 2 + 1 / 3) / 3)
    assert value(record, "rater_icc") == pytest.approx(0.5, abs=0.04)
    assert value(record, "rater_mean_icc") == pytest.approx(reliability, abs=0.04)
    assert value(record, "r_with_observers", "mean") == pytest.approx(ROOT_HALF * reliability**0.5, abs=0.02)
    (finding,) = (one.text for one in record.sections[1].findings if one.code == "label_sources")
    assert "closer to the observers" in finding
    assert "raters_disagree" in {one.code for one in record.sections[1].findings}


def test_the_three_correlations_are_on_the_same_people():
    record = audited({"self": SELF[:50], "observers": PEERS[0][10:]})
    assert value(record, "r_with_self") == r(SCORES[10:50], SELF)
    assert value(record, "r_with_observers") == r(SCORES[10:50], PEERS[0])
    assert value(record, "pearson_r") == r(SCORES, SELF[:50])


def test_kinds_of_observer_get_lines_and_raters_names_are_never_shown():
    rows = stacked(source=["self", "Line manager", "peer", "Zelda Quist"], rater=["", "Xavier", "Yolanda", "Zed"])
    record = audited(rows)
    assert value(record, "r_with_observers", detail="supervisor") == r(SCORES, PEERS[0])
    assert not any(name in record.estimates().to_csv() + repr(record.provenance) for name in ("Zelda", "Xavier"))


def test_observers_are_standardized_only_on_different_scales():
    plain = pd.concat([PEERS[0], PEERS[1][:20]]).groupby("person").mean()
    assert value(audited({"peer": PEERS[0], "supervisor": PEERS[1][:20]}), "pearson_r") == r(SCORES, plain)
    record = audited({"peer": PEERS[0], "supervisor": 50 + 10 * PEERS[1]})
    assert value(record, "pearson_r") == r(SCORES, sum((one - one.mean()) / one.std() for one in PEERS[:2]))


def test_other_words_are_declared():
    coded = stacked(wer=[0, 1, 1, 1])
    with pytest.raises(InputError, match=r"--rater.*--source self=COLUMN:VALUE"):
        read_people(coded)
    for truth, reading in (
        (coded, ReadOptions(sources="self=wer:0")),
        (coded, ReadOptions(sources="observers=wer:1")),
        (
            side_by_side("ich_{}", "fremd1_{}", "fremd2_{}", "fremd3_{}"),
            ReadOptions(sources=["self=ich", "observers=fremd"]),
        ),
    ):
        assert value(audited(truth, reading=reading), "self_observer_r") == r(SELF, MEAN)
    assert value(audited(stacked(who=[7, 8, 9]), reading=ReadOptions(rater="who")), "pearson_r") == r(SCORES, MEAN)


@pytest.mark.parametrize(
    "reading", [ReadOptions(instrument="peer"), ReadOptions(traits=[f"{t}=peer_{t}" for t in BIG_FIVE])]
)
def test_one_set_can_still_be_chosen(reading):
    both = SELF.add_prefix("self_").join(MEAN.add_prefix("peer_"))
    assert value(audited(both, reading=reading), "pearson_r") == r(SCORES, MEAN)


def test_lookalikes_are_no_raters():
    wide = SELF.assign(rater=["a", "b"] * 30, role=["manager", "teacher"] * 30, employer=["self", "other"] * 30)
    wide = wide.assign(supervisor_rating=range(N), self_esteem=range(N), peer_pressure=range(N))
    read = read_people(wide, traits=BIG_FIVE)
    assert read.ratings is None
    assert len(read.covariates.columns) == 6
    numbered = stacked(rater=[0, 1, 2]).assign(person=lambda rows: rows["person"].str[1:])
    assert "self" not in read_people(numbered).ratings.sources


def test_what_would_be_averaged_wrongly_is_refused():
    with pytest.raises(InputError, match="asks for observers"):
        audited({"self": SELF}, labels_by="observers")
    with pytest.raises(InputError, match="'participant_id', 'target_id' could each be"):
        read_people(MEAN.assign(participant_id=MEAN.index[::-1]).rename_axis("target_id").reset_index())
    with pytest.raises(InputError, match="'peer3_Neurotisicm' may be it"):
        read_people(BOTH["prefixes"].rename(columns={"peer3_neuroticism": "peer3_Neurotisicm"}))
    with pytest.raises(InputError, match="would both be the self-reports"):
        audited({"bfi": SELF, "panel": MEAN})
    with pytest.raises(InputError, match="seems to mark a model's scores"):
        read_people(stacked(source=["self", "peer", "peer", "GPT model"]))
    with pytest.raises(InputError, match="does not say who gave the labels"):
        read_people(stacked(source=["self", "peer", "peer", ""]))
    with pytest.raises(InputError, match="with different values"):
        read_people(stacked(rater=["a", "b", "b"]))
    with pytest.raises(InputError, match="with different values"):
        read_people(stacked(source=["self", "self", "peer", "peer"]))


def test_columns_that_differ_between_raters():
    rows = stacked(
        source=["self", "peer", "peer", "peer"], age=[30, 41, 52, 63], performance=[5, 2, 3, 4], site=["x"] * 4
    )
    assert read_people(rows).covariates.drop_duplicates().to_dict("records") == [
        {"site": "x", "performance": 3, "age": 30}
    ]
    assert list(read_people(rows[rows["age"] > 30].assign(rater=lambda own: own["age"])).covariates) == [
        "source",
        "site",
        "performance",
    ]


def test_a_table_of_raters_may_hold_only_covariates():
    rows = stacked(rater=["a", "b"], performance=[2, 5])[["person", "rater", "performance"]]
    assert read_people(rows).covariates["performance"].tolist() == [3.5] * N


def test_sources_on_different_people_are_not_mixed():
    record = audited(pd.concat([SELF[:30].assign(source="self"), MEAN[30:].assign(source="observer")]))
    assert value(record, "pearson_r") == r(SCORES, SELF[:30])
    assert value(record, "r_with_observers") == r(SCORES, MEAN[30:])


@pytest.mark.parametrize("pattern", [None, "{who}_Q{item}", "Q_{who}_{item}"])
def test_each_raters_items_are_scored(pattern):
    def answers(traits, seed):
        order = ["extraversion", "agreeableness", "conscientiousness", "neuroticism", "openness"] * 2
        signs = [-1 if item in (2, 6, 8, 9, 10) else 1 for item in range(1, 11)]
        noise = np.random.default_rng(seed).standard_normal((N, 10)) / 2
        return (4 + traits[order] * signs + noise).round().clip(1, 7).set_axis([f"Q{i}" for i in range(1, 11)], axis=1)

    given, key = {"self": answers(SELF, 1), "peer": answers(PEERS[0], 2)}, ReadOptions(key="tipi")
    if pattern:
        sets = (
            own.rename(columns=lambda q, who=who: pattern.format(who=who, item=q[1:])) for who, own in given.items()
        )
        truth = pd.concat(sets, axis=1)
    else:
        truth = pd.concat(given, names=["source"]).reset_index()
    record = audited(truth, reading=key)
    assert value(record, "self_observer_r") == r(*(read_people(own, key).labels for own in given.values()))
    assert value(record, "disattenuated_r") == pytest.approx(
        value(audited(given["self"], reading=key), "disattenuated_r")
    )


def test_a_corpus_keeps_its_self_reports_beside_observers():
    texts = SCORES["openness"].map("My score is {} for now".format).rename("text")
    options = {"predictors": lambda posts: [{"openness": float(post.split()[3])} for post in posts], "resamples": 200}
    for corpus, truth in ((SELF, {"observers": MEAN}), (BOTH["prefixes"], None)):
        record = validity.audit(corpora={"chat": corpus.join(texts)}, truth=truth, evidence="convergent", **options)
        assert value(record, "pearson_r") == r(SCORES, SELF)
        assert value(record, "r_with_observers") == r(SCORES, MEAN)


def test_files_named_for_their_source(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, own in (("scores", SCORES), ("truth", SELF), ("peer_ratings", pd.concat(PEERS))):
        own.to_csv(f"{name}.csv")
    files = ["scores.csv", "--truth", "truth.csv", "--truth", "peer_ratings.csv"]
    assert main(["audit", *files, "--evidence", "convergent", "--resamples", "100", "--out", "out"]) == 0
    assert value(validity.load_audit("out/audit.json"), "self_observer_r") == r(SELF, MEAN)
    shown = repr(validity.inspect("peer_ratings.csv", "scores.csv", "truth.csv"))
    assert "averaged over 3 raters" in shown
    assert "replace" not in shown


def test_names_that_raters_typed_differently_are_one_person_and_one_rater():
    clean = stacked(rater=["Ann", "Bo", "Cy"]).assign(person=lambda rows: "Kim " + rows["person"])
    typed = clean.copy()
    typed.iloc[1::2, [0, -1]] = typed.iloc[1::2, [0, -1]].map(str.upper)
    read = read_people(typed)
    assert len(read.labels) == N and len(set(read.ratings.raters)) == 3
    assert len(set(read_people(stacked(rater=["ab", "AB"])).ratings.raters)) == 2


def test_merged_id_cells_and_a_rater_on_another_scale_are_refused():
    rows = stacked(rater=["a", "b", "c"]).sort_values("person")
    with pytest.raises(InputError, match="repeat the id on each rater's row"):
        read_people(rows.assign(person=rows["person"].mask(rows["person"].duplicated(), "")))
    rows[list(BIG_FIVE)] = (3 + rows[list(BIG_FIVE)] / 2).clip(1, 5).mul(np.where(rows["rater"] == "b", 20, 1), axis=0)
    with pytest.raises(InputError, match=r"'b', '[ac]' seem to use different scales"):
        read_people(rows)
