"""Would the default MvP gain from the paper's gate and consistency loss? Paired five-fold cross-validation.

Each attempt starts from the closed form, has its four views as experts, and keeps the epoch with the least loss on
people who are set aside inside the fold. Only the Kaggle training and validation people are used.
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from sklearn.metrics import roc_auc_score
from torch import nn
from torch.nn import functional

import mvp
from benchmarks.mvp_data import Everybody, material, parser_for, sums_of
from mvp.closed_form import fit_views
from mvp.devices import pick_device
from mvp.network import Experts
from mvp.pool import Pooled
from mvp.tokens import membership

FOLDS, EPOCHS, BATCH = 5, 8, 32
DEVICE = pick_device()


@dataclass
class Attempt:
    subsets: float = 0.0
    """The weight of the consistency loss between two halves of a person's posts."""
    whitening: bool = False
    """Adds the paper's six experts on the mean post."""
    tuned: bool = False
    """The experts' own weights are trained too."""


ATTEMPTS = {
    "a gate for each person": Attempt(),
    "with consistency between halves": Attempt(0.25),
    "the same, weight 1": Attempt(1.0),
    "with six whitening experts too": Attempt(0.25, whitening=True),
    "with every expert's weights trained": Attempt(0.25, tuned=True),
}


def tensor(values):
    if sparse.issparse(values):
        values = values.tocoo()
        return torch.sparse_coo_tensor(np.array(values.coords), values.data, values.shape, check_invariants=False).to(
            DEVICE
        )
    return torch.tensor(values, dtype=torch.float32, device=DEVICE)


class Gated(nn.Module):
    """Rows are the people's wholes, then their first halves, then their second halves."""

    def __init__(self, attempt, views, features, outputs):
        super().__init__()
        self.attempt, self.features, self.outputs = attempt, features, tensor(outputs)
        self.mean_post = tensor(features["meaning"].values / features["meaning"].values.std())
        width = self.mean_post.shape[1]
        self.total, self.prior = float(views.gate.sum()), nn.Parameter(tensor(np.log(views.gate + 1e-6)))
        self.gate, self.noise = nn.Parameter(torch.zeros(2, width, len(outputs), device=DEVICE)), -3.0
        self.whiten, self.offset = nn.Parameter(tensor(views.output.whiten)), nn.Parameter(tensor(views.output.offset))
        self.experts, self.read = (
            Experts(width, 6).to(DEVICE),
            nn.Parameter(tensor(np.zeros((width, len(self.offset))))),
        )
        self.changes = [nn.Parameter(tensor(0 * expert.whiten)) for expert in views.experts.values()]
        self.groups = [{"params": [self.prior, self.gate, self.whiten, self.offset], "lr": 2e-3}]
        if attempt.whitening:
            self.groups.append({"params": [self.read, *self.experts.parameters()], "lr": 2e-4})
        if attempt.tuned:
            sizes = [float(expert.whiten.std()) for expert in views.experts.values()]
            self.groups += [
                {"params": [own], "lr": 0.005 * size} for own, size in zip(self.changes, sizes, strict=True)
            ]

    def forward(self, rows):
        mean_post, outputs = functional.dropout(self.mean_post[rows], 0.1, self.training), self.outputs[:, rows]
        if self.attempt.tuned:
            own = [features[rows] for features in self.features.values()]
            outputs = outputs + torch.stack(
                [
                    tensor(one.values) @ change * tensor(one.trust)[:, None]
                    for one, change in zip(own, self.changes, strict=True)
                ]
            )
        lean, spread = mean_post @ self.gate / mean_post.shape[1] ** 0.5
        noise = functional.softplus(spread + self.noise) * torch.randn_like(spread) * self.training
        shares = self.total * (self.prior + lean + noise).softmax(1)
        logits = torch.einsum("nk,knv->nv", shares, outputs) @ self.whiten + self.offset
        return logits + self.experts(mean_post) @ self.read if self.attempt.whitening else logits


def trained(network, layout, labels, weights, train, aside, tested):
    """The tested people's scores at the best epoch, where epoch 0 is the closed form."""
    optimizer, rng = torch.optim.Adam(network.groups), np.random.default_rng(0)
    targets, shift = tensor(layout.targets(labels)), tensor(layout.oversampling(labels[train], weights[train]))
    epochs = []
    for epoch in range(EPOCHS + 1):
        network.train()
        for rows in np.array_split(rng.permutation(train), -(-len(train) // BATCH)) if epoch else ():
            parts = [rows, rows, rows + len(labels), rows + 2 * len(labels)]
            first, second, *halves = (network(np.concatenate(parts)) + shift).chunk(4)
            loss = (layout.detection_loss(first, targets[rows]) + layout.detection_loss(second, targets[rows])) / 2
            loss += layout.consistency_loss(first, second) + network.attempt.subsets * layout.consistency_loss(*halves)
            optimizer.zero_grad()
            loss.mean().backward()
            optimizer.step()
        with torch.no_grad():
            loss = layout.detection_loss(network.eval()(aside) + shift, targets[aside]).mean()
            epochs.append((float(loss), epoch, layout.scores(network(tested).cpu().numpy())))
    return min(epochs)[1:]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = material(parser_for(__doc__).parse_args(), Path(scratch))
        pool, posts, people, labels, weights, layout = Everybody.of(data)
        recipe, rng = mvp.preset(), np.random.default_rng(0)
        shuffled = [rng.permutation(np.resize(own, max(len(own), 2))) for own in people]
        bundles = membership([*people, *(own[half::2] for half in (0, 1) for own in shuffled)], len(posts))
        sums = sums_of(data.encoder, posts, bundles)

    scores = {name: np.empty(labels.shape) for name in ("closed form", *ATTEMPTS)}
    kept = {name: [] for name in scores}
    order = rng.permutation(len(labels))
    for tested in np.array_split(order, FOLDS):
        aside, train = np.split(order[~np.isin(order, tested)], [len(labels) // 8])
        training = mvp.People([pool.posts[row] for row in train], labels[train], weights[train])
        views, logits, held_out = fit_views(
            recipe.views, training, Pooled(pool, train, aside), sums[: len(labels)], layout, mvp.Monitor()
        )
        scores["closed form"][tested] = layout.scores(logits[tested])
        features = {name: own.features(posts, bundles) for name, own in views.ngrams.items()}
        features["meaning"] = views.meaning.features(sums)
        outputs = np.array([expert.trusted(features[name]) for name, expert in views.experts.items()])
        own_part = outputs[:, train] - held_out  # What a person's own label adds would mislead the gate.
        for part in range(3):
            outputs[:, train + part * len(labels)] -= own_part
        for name, attempt in ATTEMPTS.items():
            torch.manual_seed(0)
            network = Gated(attempt, views, features, outputs)
            epoch, scores[name][tested] = trained(network, layout, labels, weights, train, aside, tested)
            kept[name].append(epoch)

    draws = [weights, *(weights * rng.poisson(size=(200, len(labels))))]
    aucs = {
        name: np.array([roc_auc_score(labels, own, sample_weight=draw) for draw in draws])
        for name, own in scores.items()
    }
    print(f"{'Mean AUC, weighted to the validation mix':44} change  95% margin  epochs kept")
    for name, own in aucs.items():
        change = own - aucs["closed form"]
        print(f"{name:38}{own[0]:.4f} {change[0]:+.4f} {1.96 * change[1:].std():10.4f}  {kept[name] or ''}")


if __name__ == "__main__":
    main()
