"""What cross-validation costs: the lexical model beside scikit-learn, MvP beside one training, and memory.

The lexical model and scikit-learn get the same masked posts and folds, and are timed in CPU seconds. In each fold ours
also chooses a penalty, calibrates and saves the model. The other figures are those of whole commands.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_predict
from transformers import AutoConfig, AutoModel, AutoTokenizer

from benchmarks.lexical import like_pipeline, timed
from benchmarks.mvp_data import material, parser_for
from benchmarks.processes import VALIDITY, Cost, measure
from validity.models import lexical
from validity.models.thresholds import scores_of
from validity.readers import read_corpus
from validity.training import prepare

JOBS = ("lexical", "mvp", "memory")


def against_scikit_learn(file: Path, scratch: Path) -> None:
    folds = prepare(file, folds=5).folds
    tests = [fold.test for fold in folds if fold.test]
    documents = [" ".join(posts) for test in tests for posts in test.posts]
    labels, fold_of = (
        np.vstack([test.labels for test in tests]),
        np.repeat(range(5), [len(test.posts) for test in tests]),
    )
    splits = [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(5)]

    def ours() -> np.ndarray:
        fits = (lexical.fit(fold.task, scratch) for fold in folds)
        return np.vstack([scores_of(fit, test, folds[0].task.traits) for fit, test in zip(fits, tests, strict=True)])

    runs = {
        "ours": timed(ours, 1),
        "scikit-learn": timed(lambda: cross_val_predict(like_pipeline(), documents, labels, cv=splits), 1),
    }
    for name, (seconds, scores) in runs.items():
        r = np.mean([pd.DataFrame(scores[own]).corrwith(pd.DataFrame(labels[own])).mean() for _, own in splits])
        print(f"five folds of {len(labels):,} people, {name}: {seconds:.1f} CPU s, mean r {r:.3f}")
    print(f"ours is {runs['scikit-learn'][0] / runs['ours'][0]:.1f} times as fast", flush=True)


def enlarged(file: Path, times: int, out: Path) -> int:
    """Further people, who are dealt the same posts with their words shuffled. Returns how many there are in all."""
    corpus, rng = read_corpus(file), np.random.default_rng(0)
    posts = corpus.posts[["person", "text"]].join(corpus.people.labels, on="person")
    words = [np.array(text.split(), dtype=object) for text in posts["text"]]
    copies = (
        posts.assign(
            person=posts["person"] + f"-{copy}",
            text=[" ".join(rng.permuted(words[post])) for post in rng.permutation(len(words))],
        )
        for copy in range(1, times)
    )
    pd.concat([posts, *copies]).to_parquet(out)
    return times * len(corpus.ids)


def without_layers(encoder: str, folder: Path) -> str:
    """A stand-in whose vectors take as much memory as the encoder's, and which saves hours of encoding."""
    AutoModel.from_config(AutoConfig.from_pretrained(encoder, num_hidden_layers=0)).save_pretrained(folder)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)
    return str(folder)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=JOBS, nargs="+", default=JOBS)
    parser.add_argument("--times", type=int, default=10, help="copies of the training file, for memory")
    parser.add_argument("--folds", default="5", help="for memory")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        data = material(arguments, scratch)
        with_mvp = ["--model", "mvp", "--encoder", data.encoder]

        def trained(file: Path, *words: str) -> Cost:
            return measure([*VALIDITY, "train", str(file), *words, "--out", tempfile.mkdtemp(dir=scratch)])

        if "lexical" in arguments.only:
            against_scikit_learn(data.train, scratch)
            print(f"the whole command, with a sixth model: {trained(data.train, '--folds', '5').seconds:.1f} s")
        if "mvp" in arguments.only:
            five, one = (trained(data.train, *with_mvp, *more).seconds for more in (["--folds", "5"], []))
            print(f"MvP: five folds {five:.1f} s, one training {one:.1f} s, ratio {five / one:.2f}", flush=True)
        if "memory" in arguments.only:
            people = enlarged(data.train, arguments.times, large := scratch / "large.parquet")
            stand_in = ["--model", "mvp", "--encoder", without_layers(data.encoder, scratch / "stand-in")]
            for model, words in {"MvP": stand_in, "lexical": []}.items():
                seconds, megabytes = trained(large, *words, "--folds", arguments.folds)
                print(f"{people:,} people, {model}: {megabytes:,.0f} MB, {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
