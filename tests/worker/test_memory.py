import pytest

from app.settings import Settings
from worker.memory import TooLargeError, cgroup_limits, memory_limit, require_memory


def limits_with(folder, membership, files):
    (folder / "cgroup").write_text(membership)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{content}\n")
    return sorted(cgroup_limits(folder / "cgroup", folder))


def test_version_2_limits_come_from_every_group_above(tmp_path):
    files = {"pod/box/memory.max": "max", "pod/memory.max": 500, "other/memory.max": 1}
    assert limits_with(tmp_path, "0::/pod/box\n", files) == [500]


def test_a_version_1_container_sees_its_limit_at_the_root(tmp_path):
    membership = "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n"
    assert limits_with(tmp_path, membership, {"memory/memory.limit_in_bytes": 700}) == [700]


def test_a_system_without_cgroups_has_no_such_limit(tmp_path):
    assert list(cgroup_limits(tmp_path / "absent", tmp_path)) == []


def test_the_setting_can_lower_the_limit_but_not_raise_it():
    assert memory_limit(Settings(worker_memory_bytes="1 EiB")) == memory_limit(Settings())
    small = Settings(worker_memory_bytes="100 MiB")
    require_memory(small, 100 * 2**20)
    with pytest.raises(TooLargeError, match=r"estimated 2,048 MiB.* has 100 MiB"):
        require_memory(small, 2**31)
