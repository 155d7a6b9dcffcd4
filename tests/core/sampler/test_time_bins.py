import numpy as np
import pytest

from nptot_core.sampler.families import background_density, beta_densities, gaussian_densities
from nptot_core.sampler.time_bins import bin_times

DAY, YEAR = 86400.0, 365 * 86400.0


def moments(n=5000):
    return 1.5e9 + np.random.default_rng(0).integers(4 * YEAR, size=n).astype(float)


def test_every_date_lies_in_its_bin_and_undated_ones_come_last():
    starts = np.append(moments(), np.nan)
    bins, of_document = bin_times(starts, starts + 1, 200)
    standard = (starts[:-1] - bins.origin) / bins.scale
    assert 150 < len(bins) <= 203
    assert of_document[-1] == len(bins)
    assert (bins.starts[of_document[:-1]] <= standard).all()
    assert (standard < bins.ends[of_document[:-1]]).all()


@pytest.mark.parametrize("stray", [0.0, 2.5e11])
def test_a_stray_date_does_not_flatten_the_rest(stray):
    starts = np.append(moments(60), stray)
    bins, _ = bin_times(starts, starts + 1, 24)
    assert bins.scale < 4.1 * YEAR
    assert np.median(bins.floors) < 0.05


def test_a_year_among_exact_dates_has_a_bin_of_its_own():
    starts = moments()
    bins, of_document = bin_times(np.append(starts, 1.55e9), np.append(starts + 1, 1.55e9 + YEAR), 200)
    assert np.count_nonzero(of_document == of_document[-1]) == 1
    assert np.sort(bins.ends - bins.starts)[-2] < 0.02


def test_units_do_not_matter():
    days = moments() // DAY
    (first, first_bins), (second, second_bins) = (bin_times(x, x, 100) for x in (days, 1024 * days - 4096))
    assert np.array_equal(first_bins, second_bins)
    assert first.floors == pytest.approx(second.floors)


def test_components_at_the_floor_make_no_comb_on_yearly_dates():
    starts = np.arange(30) * YEAR
    bins, _ = bin_times(starts, starts + DAY, 100)
    between = np.linspace(0.2, 0.8, 500)
    density = gaussian_densities(bins.middles, bins.floors, between, between).sum(axis=1)
    assert np.ptp(density) < 0.01 * density.mean()


@pytest.mark.parametrize("n_intervals", [7, 5000])
@pytest.mark.parametrize("densities", [gaussian_densities, beta_densities])
def test_a_family_has_the_mass_mean_and_width_asked_for(densities, n_intervals):
    edges = np.linspace(0, 1, n_intervals + 1)
    mass = densities(np.array([0.4]), np.array([0.1]), edges[:-1], edges[1:])[:, 0] / n_intervals
    middles = edges[:-1] + 0.5 / n_intervals
    assert [mass.sum(), mass @ middles] == pytest.approx([1, 0.4], abs=1e-3)
    assert mass @ (middles - 0.4) ** 2 == pytest.approx(0.01 + 1 / (12 * n_intervals**2), rel=0.02)


def test_the_background_has_half_of_its_mass_within_the_dates():
    assert background_density(np.zeros(1), np.ones(1)) == pytest.approx(0.5)
