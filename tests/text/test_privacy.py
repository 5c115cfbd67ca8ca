"""What can be learnt from a model folder by somebody who knows its format. All text is invented."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from mvp.ngrams import Vocabulary
from mvp.people import flatten
from mvp.tokens import membership, tokenize
from tests.text.posts import FILLER, simulate
from validity import train
from validity.models.folder import load_model
from validity.models.sketch import Writings

MESSAGE = (
    "Quillfeather moved into Marrowgate Lodge after her diagnosis, phone 4155550134 or mail zq.vex@hushbox.example"
)
JAPANESE = "鴨志田さんは診断の後で桜坂荘に引っ越しました"


def learnt(terms, extra_posts):
    """From 40 people, of whom the first also wrote one of `extra_posts` each."""
    people = simulate(40).groupby("person")["text"].agg(list).tolist()
    for posts, extra in zip(people, extra_posts, strict=False):
        posts.append(extra)
    posts, bundles = flatten(people)
    return Vocabulary.learn(terms, posts, membership(bundles, len(posts)), 3, 10**6)[0]


def in_company(text, count):
    return [f"{FILLER[n]} {text} {FILLER[-n - 1]}" for n in range(count)]


@pytest.mark.parametrize("message", [MESSAGE, JAPANESE])
@pytest.mark.parametrize("terms", ["words", "word pairs", "characters"])
@pytest.mark.parametrize("people", [3, 9])
def test_a_message_that_a_few_people_forwarded_leaves_no_term(terms, people, message):
    before, after = (learnt(terms, posts) for posts in ([], in_company(message, people)))
    assert set(after.keys) == set(before.keys)


@pytest.mark.parametrize("message", [MESSAGE, JAPANESE])
def test_a_message_that_everybody_forwarded_leaves_no_order_even_if_some_edited_it(message):
    tokens = tokenize([message])
    words = list(tokens.words[tokens.numbers])
    edited = [" ".join([*words[:at], FILLER[at], *words[at + 1 :]]) for at in range(len(words))]
    pairs = learnt("word pairs", [*edited, *in_company(message, 40)])
    assert pairs.count([" ".join(pair) for pair in pairwise(words)]).sum() == 0


@pytest.mark.parametrize(
    "text", ["4155550134", "415 555 0134", "tel4155550134", "４１５５５５", "zq.vex@hushbox.example"]
)
def test_numbers_and_addresses_are_not_spelled_out_in_any_company(text):
    for terms in ["word pairs", "characters", *(["words"] if "@" not in text else [])]:
        assert learnt(terms, in_company(text, 40)).count([text]).sum() == learnt(terms, []).count([text]).sum()


def test_terms_in_varied_company_and_common_words_of_set_phrases_are_kept():
    assert learnt("words and pairs", in_company("board games", 12)).count(["board games"]).sum() == 3
    assert learnt("words and pairs", ["we love parties"] * 12).count(["we love parties"]).sum() == 3


def test_a_folder_holds_no_word_of_the_text(tmp_path):
    table = simulate(60)
    train(pd.concat([table, table.groupby("person").head(1).assign(text=MESSAGE)]), out=tmp_path, mask="none")
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir()).lower()
    assert not [
        word for word in [*MESSAGE.lower().split(), "books", "p0001"] if len(word) > 4 and word.encode() in stored
    ]
    assert load_model(tmp_path).ngrams.vocabulary.count(["4155550134"]).sum() == 0


@pytest.mark.parametrize("template", ["call {} now", "please send the parcel to {} street before the end of this week"])
def test_guessing_finds_no_number_and_singles_out_no_name(template):
    def confirmed(secret, guesses):
        record = Writings.of(["a"], np.zeros(1, int), [template.format(secret)]).sketch(np.ones(1, bool))
        tried = Writings.of(["a"] * len(guesses), np.arange(len(guesses)), list(map(template.format, guesses)))
        return np.isin(tried.wholes, record.wholes) | np.isin(tried.wholes + tried.ids, record.wholes)

    assert confirmed("415-555-0134", [f"212-000-{number}" for number in range(100)]).all()
    assert confirmed("marrowgate", [f"name{number}" for number in range(10_000)]).sum() > 20


def test_stored_passages_do_not_overlap_and_so_cannot_be_chained():
    written = Writings.of(["a"], np.zeros(1, int), [" ".join(FILLER)])
    sixes = Writings.of(["a"], np.zeros(10, int), [" ".join(FILLER[at : at + 6]) for at in range(0, 60, 6)])
    assert len(set(written.passages.indices) - set(sixes.passages.indices)) == 1  # The post as a whole.


def test_runs_of_characters_without_spaces_are_counted_as_in_training():
    posts, bundles = flatten([[f"{chr(0x5000 + n)}そうですね{chr(0x6000 + n)}", "そう", "ね"] for n in range(12)])
    people = membership(bundles, len(posts))
    vocabulary, counts = Vocabulary.learn("characters", posts, people, 3, 10**6)
    np.testing.assert_array_equal(vocabulary.count(posts, people).toarray(), counts[np.arange(12)].toarray())
    together, apart = vocabulary.count(["そうですね"]), vocabulary.count(list("そうですね"))
    assert together.sum() - apart.sum() == 2  # The whole phrase and そう; the rest have only one neighbour.
