"""How many training people the overlap check finds after their text was changed, and how many strangers it accuses.

Needs the corpora under $VALIDITY_DATA. Ids are new, but in the last row. The chats and essays have no published
split, so every second person is a stranger. `--held-out validation` reads only the other half of those corpora.
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from validity.models.sketch import STRANGER, Sketch, Writings
from validity.readers import read_corpus

_SPLIT = {"kaggle": "csv.gz", "reddit": "parquet"}
_UNSPLIT = ["persuasion/posts.parquet", "casino/posts.parquet", "persona-chat-ja/posts.parquet", "essays/essays.csv.gz"]
_CHANGED_PEOPLE = 300


def some(posts: pd.DataFrame, count: int, seed: int = 0) -> pd.DataFrame:
    return posts.sample(frac=1, random_state=seed).groupby("person").head(count)


def sentences(posts: pd.DataFrame) -> pd.DataFrame:
    return posts.assign(text=posts["text"].str.findall(r"[^.!?。！？\n]+")).explode("text").dropna(subset="text")


def joined(posts: pd.DataFrame) -> pd.DataFrame:
    return posts.groupby("person")["text"].agg(" ".join).reset_index()


def edited(posts: pd.DataFrame, share: float) -> pd.DataFrame:
    """Some words replaced; in Japanese, some pairs of characters."""
    rng = np.random.default_rng(0)

    def edit(words: list[str]) -> str:
        return " ".join(np.where(rng.random(len(words)) < share, "edit", np.array(words, dtype=object)))

    return posts.assign(text=posts["text"].str.findall(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+").map(edit))


def preprocessed(posts: pd.DataFrame) -> pd.DataFrame:
    """Without stop words, and crudely stemmed."""
    text = posts["text"].map(lambda post: " ".join(w for w in post.lower().split() if w not in ENGLISH_STOP_WORDS))
    return posts.assign(text=text.str.replace(r"(\w{3})(?:ing|ed|s)\b", r"\1", regex=True))


CHANGES: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "unchanged": lambda posts: posts,
    "5 posts": lambda posts: some(posts, 5),
    "1 post": lambda posts: some(posts, 1),
    "cut into sentences": sentences,
    "10 sentences": lambda posts: some(sentences(posts), 10),
    "joined": joined,
    "first 100 characters": lambda posts: posts.assign(text=posts["text"].str[:100]),
    "1 word in 20 replaced": lambda posts: edited(posts, 0.05),
    "1 word in 10 replaced": lambda posts: edited(posts, 0.1),
    "stemmed, no stop words": preprocessed,
}


def writings(posts: pd.DataFrame, prefix: str) -> Writings:
    owners, ids = pd.factorize(posts["person"])
    return Writings.of([f"{prefix}{number}" for number in range(len(ids))], owners, posts["text"].tolist())


def record(posts: pd.DataFrame) -> Sketch:
    written = writings(posts, "trained")
    return written.sketch(np.ones(len(written.ids), bool))


def first_people(posts: pd.DataFrame) -> pd.DataFrame:
    return posts[pd.factorize(posts["person"])[0] < _CHANGED_PEOPLE]


def count(posts: pd.DataFrame, sketch: Sketch, prefix: str = "audited") -> str:
    found = writings(posts, prefix).folds_in(sketch) != STRANGER
    return f"{found.sum()}/{len(found)}"


def measure(name: str, training: pd.DataFrame, strangers: pd.DataFrame) -> None:
    start = time.process_time()
    sketch = record(training)
    seconds, size = time.process_time() - start, sum(part.nbytes for part in vars(sketch).values())
    print(f"\n{name}: {len(training):,} posts recorded in {seconds:.1f} CPU seconds and {size / 1e6:.1f} MB")
    print(f"{'':44}{'found':>10}{'accused':>10}")
    known = first_people(training)
    for change, changed in CHANGES.items():
        print(f"audit: {change:37}{count(changed(known), sketch):>10}{count(changed(strangers), sketch):>10}")
    for change in ("5 posts", "cut into sentences", "joined"):
        small = record(CHANGES[change](training))
        print(f"training file: {change:29}{count(known, small):>10}{count(strangers, small):>10}")
    small = record(some(training, 20, seed=1))
    found, accused = (count(some(posts, 20), small) for posts in (known, strangers))
    print(f"{'both files: 20 posts, drawn apart':44}{found:>10}{accused:>10}")
    several = training[training.duplicated("person", keep=False)]
    if several.empty:
        return
    is_first = several.groupby("person").cumcount() % 2 == 0
    small = record(several[is_first])  # The strangers get the training people's ids, as row numbers would.
    found, accused = (count(posts, small, "trained") for posts in (first_people(several[~is_first]), strangers))
    print(f"{'other posts under the same ids':44}{found:>10}{accused:>10}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", choices=["validation", "test"], default="test")
    held_out, folder = parser.parse_args().held_out, Path(os.environ["VALIDITY_DATA"]) / "corpora"
    for name, suffix in _SPLIT.items():
        measure(name, *(read_corpus(folder / name / f"{part}.{suffix}").posts for part in ("train", held_out)))
    for file in _UNSPLIT:
        posts = read_corpus(folder / file).posts
        quarter = pd.factorize(posts["person"], sort=True)[0] % 4
        training, strangers = ([0, 2], [1, 3]) if held_out == "test" else ([0], [2])
        measure(file.partition("/")[0], posts[np.isin(quarter, training)], posts[np.isin(quarter, strangers)])


if __name__ == "__main__":
    main()
