"""The texts that an audit needs, for a predictor that is reached only by upload."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypedDict, Unpack

import pandas as pd
import pyarrow as pa

from validity.data import Corpus, Source
from validity.masking import DEFAULT_MASKING, Masking
from validity.predictors.bundles import distinct_texts, least_masking, plan
from validity.predictors.changes import self_praise
from validity.predictors.options import PredictorOptions, withheld
from validity.predictors.own_changes import ChangeSpec, check_changes, read_changes
from validity.predictors.remote import masking_phrase
from validity.predictors.tables import check_output, write_table
from validity.predictors.texts import joined
from validity.predictors.upload import text_id
from validity.progress import log
from validity.readers import Reading, ReadOptions, read_corpus
from validity.settings import checked_settings
from validity.spelling import naming_keywords
from validity.traits import POLES

_TEXTS = pa.schema({"id": pa.large_string(), "text": pa.large_string()})


class Sampling(TypedDict, total=False):
    """The settings of an audit that decide which texts it needs."""

    evidence: str | Sequence[str]
    retest_gap_days: float
    robustness_people: int
    seed: int


@naming_keywords
def export(
    corpora: Mapping[str, Source | Corpus],
    *,
    out: str | Path | None = None,
    mask: Masking = DEFAULT_MASKING,
    send_unmasked: bool = False,
    stochastic: bool = False,
    changes: Mapping[str, ChangeSpec] | None = None,
    reading: ReadOptions | None = None,
    **settings: Unpack[Sampling],
) -> pd.DataFrame:
    """The texts that an audit would score, for a predictor that is reached only by upload.

    Once they are scored, audit the same corpora with the predictor `upload:RETURNED_FILE` and the same options.

    Parameters
    ----------
    corpora
        The posts of each domain, as a path or a DataFrame, by the domain's name.
    out
        A .csv, .tsv, .jsonl or .parquet file to write the table to.
    mask
        The label cues to remove: "none", "paper" or "strict". No text is masked less than this.
    send_unmasked
        Also include each person's less masked posts, which leakage evidence needs.
    stochastic
        Include each person's whole text twice, because the scores may vary between runs.
    changes
        Your own changes to the text, as for `audit`.
    reading
        How to read the corpora.
    **settings
        `evidence`, `retest_gap_days`, `robustness_people` and `seed`, as for `audit`.

    Returns
    -------
    A table of `id` and `text`. Neither the ids nor the order of rows says whose text is whose.

    Examples
    --------
    >>> import pandas as pd
    >>> posts = pd.DataFrame({"person": ["a"], "text": ["We INFJs agree."]})
    >>> export({"forum": posts}, evidence="leakage")["text"].tolist()
    ['We agree.']
    >>> sorted(export({"forum": posts}, evidence="leakage", send_unmasked=True)["text"])
    ['We INFJs agree.', 'We agree.']
    """
    chosen, masking, changes = checked_settings(settings), PredictorOptions(mask=mask).masking, changes or {}
    check_changes(changes, chosen)
    if out is not None:
        check_output(out, [*corpora.values(), *changes.values()])
    reading = Reading.of(reading, seed=chosen.seed)  # As in an audit, to keep the same posts.
    kept_back = withheld(masking, send_unmasked=send_unmasked)
    read = [source if isinstance(source, Corpus) else read_corpus(source, reading) for source in corpora.values()]
    # Which traits the predictor scores is not known yet.
    traits = [*POLES, *(trait for corpus in read for trait in corpus.people.labels.columns)]
    tried = [*read_changes(changes, read, reading)[0], *self_praise(traits)]
    planned = partial(plan, cheap_subsets=False, masking=masking, stochastic=stochastic, withheld=kept_back)
    work = [(corpus, planned(corpus, chosen, changes=tried)) for corpus in read]
    reading.refuse_unused()
    least = least_masking(work)
    # As bytes, since one emoji makes Python keep a whole text at four bytes a character.
    rows = sorted((text_id(key, least), joined(posts).encode()) for key, posts in distinct_texts(work))
    table = pa.table([[row[0] for row in rows], [row[1] for row in rows]], schema=_TEXTS).to_pandas()
    if out is not None:
        write_table(table, out)
        log.info("The export holds texts %s.", masking_phrase(least))
        if kept_back and chosen.needs("masking"):
            log.info("An audit of them cannot test for leakage from unmasked posts; --send-unmasked adds those.")
    return table
