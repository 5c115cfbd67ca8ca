"""All ratings here are simulated."""

from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd
import pytest

from reports.record import Verdict
from tests.studies import estimate, make_sample, make_study, verdicts
from tests.text.posts import as_corpus, simulate
from validity.errors import InputError
from validity.evidence.content.ratings import rating_sheet, read_ratings
from validity.evidence.sections import section_of


def leaning(texts):
    return texts.str.count("books") - texts.str.count("party")


def make(table=None, **settings):
    """A predictor that likes "books", dislikes "party" and adores the word of one author's own."""
    table = simulate(150, leak=True) if table is None else table
    corpus = as_corpus(table.assign(text=table["text"].mask(table["person"] == "p0003", table["text"] + " myname")))
    texts, rng = corpus.posts["text"], np.random.default_rng(0)
    noise = rng.normal(0, 0.2, (2, len(texts)))
    by_post = pd.DataFrame(
        {"introverted": leaning(texts) + 9 * texts.str.count("myname") + noise[0], "openness": noise[1]}
    )
    sample = make_sample(by_post.groupby(corpus.posts["person"]).mean(), post_scores=by_post)
    sample.domain.corpus = corpus
    return make_study(sample, **settings)


def filled(study):
    sheet = rating_sheet(study)
    rng = np.random.default_rng(1)
    for column in ("rating", "second expert"):
        sheet[column] = 3 + leaning(sheet["post"]) + rng.choice([-1, 0, 0, 0, 1], len(sheet))
    return sheet


def test_the_driving_words_are_found_and_noise_has_none():
    (words,) = section_of(make(), "model", "content").quotes
    assert (words.trait, words.high[0], words.low[0]) == ("introverted", "books", "party")


def test_posts_and_rare_words_stay_out_unless_asked_for():
    assert b"myname" not in msgspec.json.encode(section_of(make(), "model", "content"))
    assert "myname" in section_of(make(min_group=1), "model", "content").quotes[0].high
    assert "myname" in section_of(make(include_posts=True), "model", "content").quotes[1].high[0]


def test_users_of_a_word_are_counted_beyond_the_scored_posts():
    study = make(min_group=100)
    study.samples[0].post_scores = study.samples[0].post_scores.iloc[::4]
    assert section_of(study, "model", "content").quotes[0].high[0] == "books"


def test_without_ratings_or_posts_there_is_no_verdict():
    study = make()
    assert not verdicts(section_of(study, "model", "content"))
    assert "--ratings" in section_of(study, "model", "content").missing[0]
    study.samples[0].post_scores = None
    assert "--corpus" in section_of(study, "model", "content").missing[0]
    with pytest.raises(InputError, match="--corpus"):
        rating_sheet(study)


def test_the_sheet_is_blind_and_safe_to_open():
    study = make(simulate(150, leak=True).assign(text=lambda rows: "=" + rows["text"]))
    sheet = rating_sheet(study)
    assert list(sheet) == ["item", "trait", "scale", "post", "rating"]
    assert len(sheet) == 200
    assert sheet["post"].str.startswith("'=").all()
    assert not sheet["post"].str.contains("NFP").any()
    study.samples[0].post_scores *= -1
    assert rating_sheet(study).equals(sheet)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_filled_sheet_gives_verdicts(tmp_path, suffix):
    study, file = make(), tmp_path / f"ratings{suffix}"
    sheet = filled(study).sample(frac=1, random_state=0).assign(comment="none")
    (sheet.to_csv if suffix == ".csv" else sheet.to_excel)(file, index=False)
    study.ratings = read_ratings(file)
    section = section_of(study, "model", "content")
    assert verdicts(section)["introverted"] == Verdict.SUPPORTED != verdicts(section)["openness"]
    assert estimate(section, "rating_r", "introverted").n == 100
    assert 0.5 < estimate(section, "rater_alpha", "introverted").value < 0.9
    assert {one.standard.least for one in section.judgements} == {0.3}


def test_raters_may_return_separate_sheets_of_the_same_name():
    study = make()
    sheet = filled(study)
    study.ratings = read_ratings(sheet)
    together = section_of(study, "model", "content").rows
    sheets = [sheet[["item", "trait"]].assign(rating=sheet[column]) for column in ("rating", "second expert")]
    study.ratings = pd.concat(map(read_ratings, sheets))
    assert section_of(study, "model", "content").rows == together


def test_ratings_of_other_posts_are_reported():
    study = make()
    study.ratings = read_ratings(filled(make(simulate(150, seed=1))))
    section = section_of(study, "model", "content")
    assert not verdicts(section)
    assert "100 rated posts" in section.missing[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sheet: sheet, "holds no ratings"),
        (lambda sheet: sheet.assign(rating="high"), "'high' for item p"),
        (lambda sheet: sheet.assign(rating=7), "from 1 to 5"),
        (lambda sheet: sheet.drop(columns="item"), "lacks the columns"),
    ],
)
def test_unusable_sheets_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        read_ratings(change(rating_sheet(make())))


@pytest.mark.parametrize(("home", "verdict"), [("forum", Verdict.SUPPORTED), ("blog", Verdict.CONTRADICTED)])
def test_the_home_domain_gives_the_verdict(home, verdict):
    study = make()
    study.ratings, study.homes = read_ratings(filled(study)), {"model": home}
    (forum,) = study.samples
    forum.domain.name = "forum"
    study.samples.append(replace(forum, domain=replace(forum.domain, name="blog"), post_scores=-forum.post_scores))
    assert verdicts(section_of(study, "model", "content"))["introverted"] == verdict
