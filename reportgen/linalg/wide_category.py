"""Design rows as sparse columns, for a category whose dummies are most of the design."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from reportgen.linalg.covariance import Rows
from reportgen.linalg.factor import CompactColumns


class SparseColumns(CompactColumns):
    def sparse_combiner(self, coefficients: np.ndarray) -> Callable[[Rows], sparse.csc_array]:
        """As `combiner`, for coefficients that are mostly zero."""
        position = {column: at for at, column in enumerate(self._columns)}
        of_others = [position[column] for column in self.others]
        of_level = np.zeros(self.levels, np.intp)
        of_level[list(self.dummy_of.values())] = [position[column] for column in self.dummy_of]
        mixing = sparse.csc_array(coefficients)

        def combine(rows: Rows) -> sparse.csc_array:
            block = self._beside(self._design.block(self.others, rows), rows)
            values = np.column_stack([block.value, block.others.T])
            places = np.empty(values.shape, np.intp)
            places[:, 0], places[:, 1:] = of_level[block.dummy], of_others
            starts = np.arange(len(values) + 1) * values.shape[1]
            shape = len(position), len(values)
            return mixing @ sparse.csc_array((values.ravel(), places.ravel(), starts), shape)

        return combine
