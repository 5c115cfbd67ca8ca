"""Facets' names, their own validity, and their place beside their traits."""

import numpy as np
import pandas as pd
import pytest

import validity
from reports.record import Verdict
from tests.reference import BIG_FIVE
from tests.studies import verdicts
from validity import InputError, ReadOptions
from validity.readers import read_people, read_scores
from validity.readers.columns.facets import facet_traits
from validity.readers.keys import KEYS
from validity.traits import FACETS, HEXACO

BFI_2 = {facet: trait for trait, own in KEYS["bfi-2"].facets.items() for facet in own}


def simulated(n=1500, seed=0):
    """Labels, and scores that follow each facet with an r of about .7. A trait is the mean of its three facets."""
    rng = np.random.default_rng(seed)
    true = np.repeat(rng.standard_normal((n, 5)), 3, axis=1) + 0.7 * rng.standard_normal((n, 15))
    tables = []
    for error in (0.4, 1.0):
        facets = pd.DataFrame(true + error * rng.standard_normal((n, 15)), columns=list(BFI_2))
        tables.append(facets.T.groupby(BFI_2).mean().T[BIG_FIVE].join(facets).rename_axis("person"))
    return tables


LABELS, SCORES = simulated()


def sections(scores=SCORES, truth=LABELS, **options):
    record = validity.audit(scores, truth=truth, resamples=200, **{"evidence": "convergent"} | options)
    return {section.evidence: section for section in record.sections}


def values(section, statistic):
    return {row.trait: row.estimate for row in section.rows if row.statistic == statistic}


@pytest.mark.parametrize(
    ("name", "trait"),
    [
        ("extraversion_sociability", "extraversion"),
        ("Extraversion: Energy Level", "extraversion"),
        ("Sociability (E)", "extraversion"),
        ("bfi2_n_emotional_volatility", "neuroticism"),
        ("Negative Emotionality - Anxiety", "neuroticism"),
        ("Open-Mindedness: Aesthetic Sensitivity", "openness"),
        ("N2: Angry Hostility", "neuroticism"),
        ("neo_A6_TenderMindedness", "agreeableness"),
        ("C5 Self-Discipline", "conscientiousness"),
        ("C_Organisation", "conscientiousness"),
        ("Greed Avoidance (Honesty-Humility)", "honesty_humility"),
        ("X_social_boldness", "extraversion"),
        ("E_anxiety", "emotionality"),
        ("H_modesty", "honesty_humility"),
    ],
)
def test_a_name_with_its_trait(name, trait):
    assert facet_traits([*BIG_FIVE, *HEXACO[:2], name], {}) == {name: trait}


@pytest.mark.parametrize("instrument", FACETS)
def test_every_published_facet_is_read_by_its_bare_name(instrument):
    expected = {facet.title(): trait for trait, own in FACETS[instrument].items() for facet in own}
    columns = [*FACETS[instrument], *expected]
    table = pd.DataFrame(np.random.default_rng(0).random((30, len(columns))), columns=columns).rename_axis("id")
    traits = read_scores(table).traits
    assert facet_traits(traits, {}) == expected
    labels = read_people(table.rename(columns=lambda name: f"true_{name.lower()}"), traits=traits).labels
    assert np.array_equal(labels[columns], table)


def test_the_keys_have_the_same_facets():
    for key, instrument in (("bfi-2", "BFI-2"), ("hexaco-60", "HEXACO")):
        assert {t: [name.replace("_", "") for name in own] for t, own in KEYS[key].facets.items()} == FACETS[instrument]


def test_short_names_and_lookalikes():
    assert list(facet_traits([*HEXACO, "HSinc", "EAnxi", "XLive"], {}).values()) == list(HEXACO[:3])
    others = ["anxiety", "depression", "stress", "trust_1", "order_id", "sociability_sd", "emotionality", "N1"]
    assert facet_traits([*BIG_FIVE, *others], {}) == {}
    whole = SCORES[BIG_FIVE][:30]
    for names in ({"openness": "Openness/Intellect"}, lambda name: f"{name}_values", lambda name: f"stranger_{name}"):
        assert read_scores(whole.rename(columns=names)).traits == BIG_FIVE


def test_files_may_spell_facets_differently():
    scores = SCORES.rename(
        columns={facet: f"{trait.title()}: {facet.replace('_', ' ')}" for facet, trait in BFI_2.items()}
    )
    scores["Extraversion: sociability percentile"] = np.arange(len(scores))[::-1] / 15
    labels = LABELS.rename(columns={facet: f"bfi2_{trait[0]}_{facet}" for facet, trait in BFI_2.items()})
    found = values(sections(scores, labels)["convergent"], "facet_r")
    assert [one.value for one in found.values()] == pytest.approx([SCORES[f].corr(LABELS[f]) for f in BFI_2])


def test_facets_change_nothing_for_their_traits():
    rng = np.random.default_rng(1)
    labels = LABELS.assign(group=rng.choice(["a", "b"], 1500), sales=LABELS["trust"] + rng.standard_normal(1500))
    kinds = ["convergent", "discriminant", "factorial", "fairness", "incremental"]
    options = {"evidence": kinds, "groups": "group", "outcomes": "sales"}
    alone, beside = sections(SCORES[BIG_FIVE], labels, **options), sections(SCORES, labels, **options)
    for kind in kinds:
        assert [one.reason for one in beside[kind].judgements[:5]] == [one.reason for one in alone[kind].judgements]
    assert values(beside["convergent"], "pearson_r")["mean"] == values(alone["convergent"], "pearson_r")["mean"]
    assert set(verdicts(beside["discriminant"]).values()) == {Verdict.SUPPORTED}
    assert "A facet is a part of its trait" in beside["factorial"].judgements[-1].reason


def test_a_facet_that_repeats_its_trait_is_found_out():
    noise = np.random.default_rng(2).standard_normal(1500)
    scores = SCORES.assign(trust=SCORES["agreeableness"] + noise / 4, anxiety=SCORES["neuroticism"].round(2))
    scores[["sociability", "assertiveness"]] = SCORES[["assertiveness", "sociability"]].to_numpy()
    found = sections(scores, evidence=["convergent", "discriminant"])
    beyond, distinct = values(found["convergent"], "beyond_trait_r"), verdicts(found["discriminant"])
    assert beyond["trust"].low < 0 < beyond["trust"].high
    assert beyond["anxiety"].value is None
    assert beyond["sociability"].high < 0 < beyond["organization"].low
    assert distinct["sociability"] is Verdict.CONTRADICTED
    assert Verdict.SUPPORTED not in (distinct["trust"], distinct["anxiety"])

    held = np.column_stack([np.ones(1500), SCORES["conscientiousness"], LABELS["conscientiousness"]])
    pair = np.column_stack([SCORES["organization"], LABELS["organization"]])
    assert beyond["organization"].value == pytest.approx(
        np.corrcoef((pair - held @ np.linalg.lstsq(held, pair)[0]).T)[0, 1]
    )


def test_ones_own_facets():
    names = {"sociability": "extraversion_banter", "assertiveness": "Drive", "energy_level": "E3"}
    scores, labels = (one[[*BIG_FIVE, *names]].rename(columns=names) for one in (SCORES, LABELS))
    with pytest.raises(InputError, match="facets"):
        sections(scores, labels)
    found = sections(scores, labels, reading=ReadOptions(facets={"E": ["extraversion_banter", "drive", "E3"]}))
    assert list(values(found["convergent"], "facet_r")) == list(names.values())
    with pytest.raises(InputError, match="names 'Drvie'"):
        sections(scores, labels, reading=ReadOptions(facets={"extraversion": ["extraversion_banter", "Drvie"]}))
    assert "extraversion" not in facet_traits(list(SCORES), {"extraversion": []}).values()


def test_a_key_scores_the_facets_that_are_predicted():
    rng = np.random.default_rng(3)
    items = {
        f"BFI_{abs(item)}": (3 + np.sign(item) * LABELS[facet] + rng.standard_normal(1500) / 2).round().clip(1, 5)
        for own in KEYS["bfi-2"].facets.values()
        for facet, numbers in own.items()
        for item in numbers
    }
    scores = SCORES[[*BIG_FIVE, "energy_level", "trust"]].rename(columns={"energy_level": "E: Energy"})
    found = values(sections(scores, pd.DataFrame(items), reading=ReadOptions(key="bfi-2"))["convergent"], "facet_r")
    assert list(found) == ["E: Energy", "trust"]
    assert min(one.value for one in found.values()) > 0.6


def test_a_live_predictors_parcels_do_not_set_a_facet_against_its_trait():
    rng, names = np.random.default_rng(4), ["extraversion", "openness", "E_sociability"]
    known = LABELS[["extraversion", "openness", "sociability"]][:300]
    posts = pd.concat([known + 1.5 * rng.standard_normal(known.shape) for _ in range(6)]).round(2)
    corpus = posts.astype(str).agg(" and ".join, axis=1).rename("text").to_frame()
    corpus = corpus.join(known.rename(columns={"sociability": "Extraversion: Sociability"})).reset_index()

    def predictor(texts):
        numbers = (np.array(text.replace("and", "").split(), float).reshape(-1, 3).mean(axis=0) for text in texts)
        return [dict(zip(names, [e, o, e + s / 10], strict=True)) for e, o, s in numbers]

    record = validity.audit(predictors=predictor, corpora={"chat": corpus}, evidence="discriminant", resamples=200)
    assert verdicts(record.sections[2]) == dict.fromkeys(names, Verdict.SUPPORTED)
