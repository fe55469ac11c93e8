import torch

from clausewise.training.sparse_adam import SparseAdam


def test_sparse_adam_gives_what_dense_adam_without_momentum_gives():
    torch.manual_seed(0)
    sparse, dense = torch.nn.Embedding(30, 4, sparse=True), torch.nn.Embedding(30, 4)
    dense.load_state_dict(sparse.state_dict())
    start = dense.weight.detach().clone()
    ours, stock = SparseAdam(sparse.weight), torch.optim.Adam(dense.parameters(), 0.1, betas=(0.0, 0.999))
    for _ in range(60):
        words = torch.randint(29, (5,))
        for table in (sparse, dense):
            table(words).sum(0).square().sum().backward()
        ours.step(*ours.take_gradient(), 0.1)
        stock.step()
        stock.zero_grad()
    torch.testing.assert_close(sparse.weight, dense.weight, atol=1e-4, rtol=0)
    assert (sparse.weight != start).all(1).tolist() == [True] * 29 + [False]
