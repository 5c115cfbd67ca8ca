"""What each frozen encoder adds to the default MvP's lexical views: leave-one-out AUC, and retest r in the blogs.

Only the Kaggle training and validation people are used. The gate and the output layer are fitted on the same
predictions, so compare the rows with each other and not with a test result.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import mvp
from benchmarks.mvp_data import Everybody, material, parser_for, sums_of
from mvp.closed_form import fit_views
from mvp.pool import Pooled
from mvp.tokens import membership
from validity.masking import mask
from validity.predictors.bundles import plan
from validity.readers import read_corpus
from validity.settings import Settings


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--others", nargs="*", default=[], metavar="ENCODER", help="each takes hours on a CPU")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = material(arguments, Path(scratch))
        kaggle, blogs = Everybody.of(data), read_corpus(data.dated)
        texts = mask(blogs.posts["text"].tolist(), "paper")
        sets = plan(blogs, Settings(evidence=["reliability"]), cheap_subsets=True, masking="paper")
        halves = [one.bundles for one in sets if one.kind == ("half" if data.simulated else "occasion")]
        both = [[[row for row in rows if texts[row]] for rows in pair] for pair in zip(*halves, strict=True)]
        early_and_late = membership([np.array(rows) for pair in both if all(pair) for rows in pair], len(texts))
        rows, lexical = np.arange(len(kaggle.labels)), [view for view in mvp.preset().views if view != "meaning"]
        people, pooled = mvp.People(kaggle.pool.posts, kaggle.labels, kaggle.weights), Pooled(kaggle.pool, rows, rows)

        print(f"{'Meaning view':45} AUC    retest r")
        for encoder in [None, data.encoder, *arguments.others]:
            sums = encoder and sums_of(encoder, kaggle.posts, membership(kaggle.people, len(kaggle.posts)))
            names = mvp.preset().views if encoder else lexical
            views, _, held_out = fit_views(names, people, pooled, sums, kaggle.layout, mvp.Monitor())
            scores = kaggle.layout.scores(views.mixed(dict(zip(names, held_out, strict=True))))
            auc = roc_auc_score(kaggle.labels, scores, sample_weight=kaggle.weights)
            logits = views.logits(texts, early_and_late, encoder and sums_of(encoder, texts, early_and_late))
            early, late = (pd.DataFrame(kaggle.layout.scores(logits)[first::2]) for first in (0, 1))
            print(f"{encoder or 'none':45} {auc:.3f}  {early.corrwith(late).mean():.2f}", flush=True)


if __name__ == "__main__":
    main()
