import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stanpsych import InputError, StanpsychError


def test_numbers_come_back_as_python_numbers_with_every_digit(stan):
    assert stan.checked_root(2) == 2**0.5
    assert type(stan.checked_root(x=2)) is float


def test_leading_axes_broadcast(stan):
    k, theta = np.arange(4)[:, None], np.array([0.2, 0.5, 0.9])
    result = stan.successes_lpmf(k, theta=theta, n=3)
    assert result.shape == (4, 3)
    assert result[1, 2] == pytest.approx(np.log(3 * 0.9 * 0.1**2))


def test_arrays_and_matrices_keep_their_axes(stan):
    stack = np.random.default_rng(1).integers(9, size=(5, 2, 3, 4))
    assert_array_equal(stan.column_totals(stack), stack.sum(axis=2))
    sums = stan.table_of_sums([10, 20], 3)
    assert_array_equal(sums, [[11, 12, 13], [21, 22, 23]])
    assert sums.dtype.kind == "i"


def test_a_number_fills_a_vector(stan):
    assert stan.decision_times([0.5, 0.75], 0.25) == pytest.approx([0.25, 0.5])


def test_overloads_follow_the_type(stan):
    assert (stan.halved(3), stan.halved(3.0)) == (1, 1.5)


def test_infinities_and_nan_pass_both_ways(stan):
    assert_array_equal(stan.halved([np.inf, -np.inf, np.nan]), [np.inf, -np.inf, np.nan])


def test_an_rng_takes_a_size_and_a_seed(stan):
    first = stan.pair_rng([0, 100], size=(50, 2), seed=1)
    assert first.shape == (50, 2, 2)
    assert_array_equal(first[..., 1], np.tile([0, 100], (50, 1)))
    assert len(np.unique(first[..., 0])) == 100
    assert_array_equal(first, stan.pair_rng([0, 100], size=(50, 2), seed=1))
    assert stan.pair_rng(0)[0] != stan.pair_rng(0)[0]


def test_an_error_names_the_line_in_the_file(stan):
    with pytest.raises(StanpsychError, match=r"(?s)x is negative: -4.*harness\.stan, line \d+.*\| if \(x < 0\) reject"):
        stan.checked_root([1, -4])


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("successes_lpmf", (1.5, 3, 0.5), "'k' must hold whole numbers"),
        ("successes_lpmf", (2**40, 3, 0.5), "'k' must hold whole numbers"),
        ("successes_lpmf", (1, 3), r"do not fit real successes_lpmf\(int k, int n, real theta\)"),
        ("successes_lpmf", ([1, 2], [3, 4, 5], 0.5), "do not broadcast"),
        ("column_totals", ([1, 2],), "'x' is a matrix"),
        ("checked_root", ("4",), "must be a number"),
        ("checked_root", (None,), "must be a number"),
    ],
)
def test_bad_arguments_are_named(stan, name, arguments, cause):
    with pytest.raises(InputError, match=cause):
        getattr(stan, name)(*arguments)


def test_functions_that_are_not_there_are_explained(stan):
    with pytest.raises(AttributeError, match="Did you mean 'checked_root'"):
        stan.checked_rot(1)
    with pytest.raises(AttributeError, match="cannot be called from Python"):
        stan.both_signs(1)
