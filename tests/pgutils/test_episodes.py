import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import pgutils as pg
from tests.pgutils.parts import quick


def test_each_step_has_its_own_return():
    assert pg.discounted_returns([1, 2, 3], 0.5).tolist() == [2.75, 3.5, 3]


@quick
@given(st.lists(st.floats(-100, 100), max_size=12), st.floats(0, 1))
def test_returns_are_discounted_sums(R, gamma):
    G = [sum(gamma**k * r for k, r in enumerate(R[t:])) for t in range(len(R))]
    assert pg.discounted_returns(R, gamma) == approx(G, abs=1e-9)


@pytest.mark.parametrize("values", [[3.0], [0.1] * 3, [1e9 / 7] * 7, [0, 0]])
def test_normalising_equal_values_gives_zeros(values):
    assert pg.normalise(values).tolist() == [0] * len(values)


@pytest.mark.parametrize("scale", [1e-300, 1e-200, 1e200, 1e308])
def test_normalise_ignores_the_scale(scale):
    assert pg.normalise(scale * np.array([-1, 0, 1])) == approx(
        [-(1.5**0.5), 0, 1.5**0.5]
    )


@pytest.mark.parametrize("axis", [0, 1])
def test_normalise_is_the_z_score(axis):
    values = np.random.default_rng(0).normal(5, 3, (4, 6))
    assert pg.normalise(values, axis) == approx(stats.zscore(values, axis))
