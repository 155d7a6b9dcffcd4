import pytest

from worker.pace import CheckpointSchedule, Speedometer


@pytest.mark.parametrize(("cost", "fewest"), [(0.01, 650), (1.0, 90), (10.0, 10)])
def test_checkpoints_are_frequent_but_cost_under_a_twentieth(cost, fewest):
    now, taken = 0.0, 0
    schedule = CheckpointSchedule(5.0, clock=lambda: now)
    while now < 3600:
        now += 0.25
        if schedule.is_due():
            with schedule.timing():
                now += cost
            taken += 1
    assert fewest <= taken <= 3600 / 5
    assert taken * cost / now < 0.05


def test_rates_forget_a_slow_start():
    speedometer = Speedometer(n_tokens=1000)
    assert speedometer.read(0, 500, 0.5) == {"tokens_per_second": None, "eta_seconds": None}
    for second in range(60, 81):
        pace = speedometer.read(second, 500 + 10 * (second - 60), 0.5 + (second - 60) / 100)
    assert pace == {"tokens_per_second": 10_000, "eta_seconds": 30.0}
