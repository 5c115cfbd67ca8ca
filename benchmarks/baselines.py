"""CPU seconds that each baseline takes on the Kaggle training file, with a frozen encoder.

Each model is trained twice on one pool. The difference is what its folds and seeds share; a model later in the list
may find that work done. With --people or --epochs the times are scaled to the whole file and ten epochs.
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.mvp_data import material, parser_for
from mvp import Recipe
from mvp.pool import PostPool
from validity.models.registry import MODELS, NAMES
from validity.models.task import Task
from validity.models.thresholds import score_split
from validity.training.splits import prepare


def sliced(task: Task, people: int) -> Task:
    """Training and validation people in their own proportions."""
    share, splits, first = min(1, people / len(task.train.posts)), [], 0
    for split in (task.train, task.validation):
        size = round(share * len(split.posts))
        own = {name: getattr(split, name)[:size] for name in ("posts", "labels", "weights", "corpora")}
        splits.append(replace(split, **own, rows=first + np.arange(size), persons=None))
        first += size
    pool = PostPool(splits[0].posts + splits[1].posts, task.pool.workspace)
    return replace(task, train=splits[0], validation=splits[1], pool=pool)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("models", nargs="*", default=[name for name in NAMES if name not in ("lexical", "mvp")])
    parser.add_argument("--people", type=int, default=10**9)
    parser.add_argument("--epochs", type=int, default=Recipe().epochs)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files, folder = material(arguments, Path(scratch)), Path(scratch)
        whole = prepare(files.train, validation=files.validation, mask="paper", workspace=folder).task
        task = sliced(whole, arguments.people)
        scale = len(whole.train.posts) / len(task.train.posts)
        given = {"encoder": files.encoder, "freeze_encoder": True, "device": "cpu", "epochs": arguments.epochs}
        print(f"{'model':10}{'shared':>8}{'each run':>10}{'validation AUC':>16}")
        for name in arguments.models:
            options = {option: value for option, value in given.items() if option in MODELS[name].options}
            module, seconds = MODELS[name].module(), []
            for _ in range(2):
                started = time.process_time()
                fitted = module.fit(task, folder, **options)
                seconds.append(scale * (time.process_time() - started))
            each = seconds[1] * Recipe().epochs / options.get("epochs", Recipe().epochs)
            auc = roc_auc_score(task.validation.labels, score_split(fitted.predictor, task.validation, task.traits))
            print(f"{name:10}{max(seconds[0] - seconds[1], 0):8.0f}{each:10.0f}{auc:16.3f}", flush=True)


if __name__ == "__main__":
    main()
