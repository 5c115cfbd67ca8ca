"""How much a corpus has to leak, whatever the predictor: lexical baselines, cross-validated within it."""

import numpy as np
import pandas as pd

from validity.data import Corpus
from validity.evidence.study import CueBaselines
from validity.masking import MASKINGS, cues, mask


def cue_baselines(corpus: Corpus, labels: pd.DataFrame, seed: int) -> CueBaselines:
    from validity.models.lexical import out_of_fold  # Slow to import, and score files never need it.

    labelled = np.flatnonzero(labels.notna().any(axis=1))
    people = np.random.default_rng(seed).permutation(labelled)[: CueBaselines.MAX_PEOPLE]
    posts: list[str] = []
    bundles, written = [], corpus.posts["text"].array
    for person in people:
        own = _within_budget(written.take(corpus.rows_by_person[person]).to_numpy(dtype=object).tolist())
        bundles.append(np.arange(len(posts), len(posts) + len(own)))
        posts += own

    found = cues(posts)
    has_cue = np.full(len(labels), np.nan)
    has_cue[people] = [any(found[row] for row in rows) for rows in bundles]
    if not any(found) or len(people) < CueBaselines.LEAST_PEOPLE:
        return CueBaselines({}, has_cue)

    chosen = labels.iloc[people]
    texts = {"cue_only_r": found, **{f"retrained_r_{masking}": mask(posts, masking) for masking in MASKINGS}}
    scores = {}
    for statistic, text in texts.items():
        values = out_of_fold(text, bundles, chosen.to_numpy(dtype=float), CueBaselines.FOLDS)
        scores[statistic] = pd.DataFrame(values, chosen.index, chosen.columns).reindex(labels.index)
    return CueBaselines(scores, has_cue)


def _within_budget(posts: list[str]) -> list[str]:
    """Up to `MAX_CHARACTERS` of the posts, chosen without regard to the order of rows."""
    texts = np.array(posts, dtype=object)
    shuffled = texts[np.argsort(pd.util.hash_array(texts, categorize=False))]
    room = CueBaselines.MAX_CHARACTERS - np.cumsum([0, *map(len, shuffled[:-1])])
    return [post[:left] for post, left in zip(shuffled, room, strict=True) if left > 0]
