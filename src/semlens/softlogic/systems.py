"""The linear system of a Newton step: a diagonal plus weighted outer products of rows."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from semlens.softlogic.database import Floats

# Up to so many unknowns, it is solved as a dense one.
_DIRECT, _CG_STEPS = 400, 300
# A factorisation is affordable if it takes at most so many operations for each entry of the matrix.
_WORK_AN_ENTRY = 20_000


class Systems:
    """Conjugate gradients are quick where all is near all else, and a sparse factorisation on chains and grids."""

    def __init__(self, matrix: Any) -> None:
        self._matrix, self._factorising = matrix, False

    def solve(
        self, rows: Any, weights: Floats, diagonal: Floats, whole: Floats, right: Floats, tolerance: float
    ) -> Floats:
        """`whole` is the diagonal with the rows' share."""
        if len(right) <= _DIRECT:
            product = rows.T @ (rows * weights[:, None])
            dense = product.toarray() if sparse.issparse(product) else product
            return np.asarray(np.linalg.solve(dense + np.diag(diagonal + 1e-13 * whole), right), float)

        from scipy.sparse.linalg import LinearOperator, cg, splu

        if not self._factorising:
            shape, columns = (len(right),) * 2, rows.T
            system = LinearOperator(shape, lambda v: columns @ (weights * (rows @ v)) + diagonal * v, dtype=float)
            scaling = LinearOperator(shape, lambda v: v / whole, dtype=float)
            solution, unfinished = cg(system, right, rtol=tolerance, maxiter=_CG_STEPS, M=scaling)
            if not (unfinished and self._is_thin):
                return np.asarray(solution)
            self._factorising = True
        system = rows.T @ (rows * weights[:, None]) + sparse.diags_array(diagonal + 1e-13 * whole)
        factors = splu(system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        return np.asarray(factors.solve(right))

    @cached_property
    def _is_thin(self) -> bool:
        """Whether the unknowns can be so ordered that each is tied only to those just before it."""
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        ties, allowed = abs(self._matrix), _WORK_AN_ENTRY * self._matrix.nnz
        if np.square(np.diff(ties.indptr), dtype=float).sum() > 10 * ties.nnz:
            return False
        pattern = (ties.T @ ties + sparse.eye_array(ties.shape[1])).tocsr()
        places = np.argsort(reverse_cuthill_mckee(pattern, symmetric_mode=True))
        reaches = places - np.minimum.reduceat(places[pattern.indices], pattern.indptr[:-1])
        return bool(np.square(reaches, dtype=float).sum() <= allowed)
