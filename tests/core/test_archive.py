import io
import json
import zipfile

import numpy as np
import pytest

from nptot_core.archive import (
    ArchiveError,
    checked_array,
    consistent,
    nested,
    part,
    read_archive,
    write_archive,
)

HEADER = {"words": ["été", "北京", "\ud800"], "state": 2**100, "rate": np.float32(0.5)}
ARRAYS = {
    "counts": np.arange(12, dtype=np.int32).reshape(3, 4).T,
    "empty": np.zeros((0, 5)),
    "flags": np.array([True, False]),
    "scalar": np.array(2.5),
    "curves/means": np.array([np.nan, 1.0], dtype=np.float32),
}


class Pipe(io.RawIOBase):
    def __init__(self, content=b""):
        self.inner = io.BytesIO(content)

    def write(self, chunk):
        return self.inner.write(chunk)

    def readinto(self, buffer):
        return self.inner.readinto(buffer)


def written(kind="model", version=1):
    file = io.BytesIO()
    write_archive(file, kind, HEADER, ARRAYS, version)
    return file.getvalue()


def assert_intact(header, arrays):
    assert header == HEADER
    assert list(arrays) == list(ARRAYS)
    for name, array in arrays.items():
        np.testing.assert_array_equal(array, ARRAYS[name], strict=True)
        assert array.flags.writeable and array.flags.c_contiguous


def forged(entry, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    manifest = {"format": "nptot", "kind": "model", "version": 1, "arrays": ["a"], "header": {}}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("nptot.json", json.dumps(manifest))
        archive.writestr("a.npy", entry, compression)
    return file


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def test_content_comes_back_as_written():
    assert_intact(*read_archive(io.BytesIO(written()), "model"))


def test_files_that_cannot_seek():
    pipe = Pipe()
    write_archive(pipe, "model", HEADER, ARRAYS)
    assert_intact(*read_archive(Pipe(pipe.inner.getvalue()), "model"))


def test_an_array_of_several_chunks():
    file, array = io.BytesIO(), np.arange(1_200_001, dtype=np.int64)
    write_archive(file, "model", {}, {"a": array})
    assert np.array_equal(read_archive(file, "model")[1]["a"], array)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"date,text\n2020,hello\n", "not an nptot model file"),
        (written("corpus"), "corpus file; a model file is needed"),
        (written(version=2), "Upgrade nptot"),
        (written()[:-10], "cut off or damaged"),
    ],
    ids=["empty", "foreign", "other kind", "newer", "cut off"],
)
def test_a_wrong_file_is_named_for_what_it_is(content, message):
    with pytest.raises(ArchiveError, match=message):
        read_archive(io.BytesIO(content), "model")


def test_an_older_version_opens():
    assert_intact(*read_archive(io.BytesIO(written()), "model", version=2))


def test_any_changed_byte_is_refused_or_harmless():
    content, refused = written(), 0
    for position in range(len(content)):
        damaged = bytearray(content)
        damaged[position] ^= 0xA5
        try:
            result = read_archive(io.BytesIO(damaged), "model")
        except ArchiveError:
            refused += 1
        else:
            assert_intact(*result)
    assert refused > len(content) / 2


def test_pickles_compression_and_false_sizes_are_refused():
    plain = saved(np.zeros(3))
    assert read_archive(forged(plain), "model")[1]["a"].shape == (3,)
    for file in (
        forged(saved(np.array([{}], dtype=object))),
        forged(plain, zipfile.ZIP_DEFLATED),
        forged(plain.replace(b"(3,), }" + b" " * 12, b"(3000000000000,), }")),
    ):
        with pytest.raises(ArchiveError, match="damaged"):
            read_archive(file, "model")


@pytest.mark.parametrize(
    ("array", "dtype", "bounds", "message"),
    [
        (np.array([0.0, 1.0]), np.int32, {}, "holds float64"),
        (np.array([0, 1, 2]), np.int32, {}, "wrong shape"),
        (np.array([0, 2**40]), np.int32, {}, "out of range"),
        (np.array([0, 5]), np.int32, {"high": 4}, "out of range"),
        (np.array([np.nan, -1]), np.float64, {"low": 0, "allow_nan": True}, "out of range"),
        (np.array([np.nan, 1]), np.float64, {}, "finite"),
        (np.array([1e300, 1]), np.float32, {}, "finite"),
    ],
)
def test_unfit_arrays_are_inconsistent(array, dtype, bounds, message):
    with pytest.raises(ArchiveError, match=f"inconsistent.*{message}"), consistent("model"):
        checked_array({"a": array}, "a", dtype, (2,), **bounds)


def test_parts_share_an_archive():
    arrays = nested("left", {"a": np.array([1, 2])}) | nested("right", {"a": np.array([3])})
    assert checked_array(part("left", arrays), "a", np.int32, (None,), low=1, high=2).tolist() == [1, 2]
    with pytest.raises(ArchiveError, match="'b' is missing"), consistent("model"):
        checked_array(part("left", arrays), "b", np.int32, (None,))
