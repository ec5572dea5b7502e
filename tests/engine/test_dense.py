import numpy as np
import pytest

from engine.numerics import dense
from engine.progress import Cancelled, Token


@pytest.fixture
def gram(monkeypatch):
    monkeypatch.setattr(dense, "MOST_MULTIPLICATIONS", 1)
    monkeypatch.setattr(dense, "LARGEST_FACTOR", 20)
    rows = np.random.default_rng(0).normal(size=(400, 151))
    return rows.T @ rows


def test_the_pieces_agree_with_lapack(gram):
    np.testing.assert_allclose(dense.product(gram, gram[:, :7]), gram @ gram[:, :7], atol=1e-8)
    np.testing.assert_allclose(
        dense.inverse_cholesky(gram), np.linalg.inv(np.linalg.cholesky(gram).T), atol=1e-13
    )
    gram[-1, -1] = 0
    with pytest.raises(np.linalg.LinAlgError):
        dense.inverse_cholesky(gram)


def test_large_work_can_be_cancelled(gram):
    for work in (lambda: dense.product(gram, gram), lambda: dense.inverse_cholesky(gram)):
        with Token(cancelled=True).active(), pytest.raises(Cancelled):
            work()
