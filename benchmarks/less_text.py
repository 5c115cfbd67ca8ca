"""How far a model's mean score moves when everybody has a quarter of their text, in SDs of the whole texts' scores.

Each person's posts are dealt at random into four quarters, or their sentences where most people have too few posts.
"""

import argparse

import pandas as pd

from validity.auditing.live import score_sets
from validity.models.folder import load_model
from validity.predictors.bundles import plan
from validity.readers import read_corpus
from validity.settings import Settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder that `validity train` wrote")
    parser.add_argument("corpora", nargs="+", help="files of posts that it was not trained on")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    for file in arguments.corpora:
        corpus = read_corpus(file)
        sets = plan(corpus, Settings(evidence=["factorial"]), cheap_subsets=True, masking=model.info.masking)
        whole, *quarters = score_sets(model, corpus, [one for one in sets if one.kind in ("all", "parcel")])
        mean_quarter = pd.DataFrame(sum(quarters) / len(quarters)).dropna()
        whole = whole.loc[mean_quarter.index]
        shifts = (mean_quarter - whole).mean() / whole.std()
        print(f"{file}: {len(whole)} people; largest shift {shifts.abs().max():.2f} SD, {shifts.abs().idxmax()}")


if __name__ == "__main__":
    main()
