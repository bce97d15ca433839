"""Every format is held to the limits on size, before it fills the memory."""

import bz2
import gzip
import io
import lzma
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from stanpsych.errors import InputError
from stanpsych.tables import limits

FILES = Path(__file__).parent / "files"
TABLES = ["trials.rds", "trials.rda", "trials.parquet", "trials.dta", "trials.mat", "trials.csv.gz"]


@pytest.mark.parametrize("file", [*TABLES, "jspsych.json", "eprime_log.txt", "bids"])
@pytest.mark.parametrize("limit", ["BYTES", "ROWS", "COLUMNS", "CELLS"])
def test_each_limit_holds_in_each_format(read, monkeypatch, file, limit):
    monkeypatch.setattr(limits, f"MAX_{limit}", 1)
    with pytest.raises(InputError, match=f"{limit.lower()} are more than the limit of 1"):
        read("times", FILES / file)


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("trials.csv", content)
    return buffer.getvalue()


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compressed_text_is_read_up_to_the_limit(read, monkeypatch, compress):
    content = b"rt\n" + b"0.5\n" * 100
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", len(content))
    assert len(read("times", compress(content)).table) == 100
    with pytest.raises(InputError, match="unpacked bytes are more than"):
        read("times", compress(content + b"1"))


def test_a_matlab_file_that_is_no_table_says_how_to_export_it(read):
    savemat(buffer := io.BytesIO(), {"cube": np.zeros((2, 3, 4))})
    with pytest.raises(InputError, match=r"MATLAB file that holds no plain table.*writetable"):
        read("times", buffer.getvalue())


def test_another_known_format_says_how_to_export_it(read, write):
    with pytest.raises(InputError, match="E-DataAid"):
        read("times", write("data.edat3", "anything"))


def repeated(start, piece, megabytes):
    return gzip.compress(start) + gzip.compress(piece * (1_000_000 // len(piece))) * megabytes


def huge_r_sequence():
    """1:2e9, as R saves it."""
    name = lambda text: struct.pack(">iii", 1, 0x40009, len(text)) + text  # noqa: E731
    about = b"\0\0\0\2" + name(b"compact_intseq") + b"\0\0\0\2" + name(b"base") + struct.pack(">5i", 2, 13, 1, 13, 254)
    start = b"X\n" + struct.pack(">4i", 3, 0x40300, 0x30500, 5) + b"UTF-8"
    return start + struct.pack(">i", 238) + about + struct.pack(">ii3di", 14, 3, 2e9, 1, 1, 254)


HUGE = {
    "bytes": lambda: repeated(b"rt\n", b"0.5\n", 20_000),
    "rows": lambda: repeated(b"rt\n", b"1\n", 400),
    "columns": lambda: repeated(b"rt", b",1", 400),
    "json": lambda: repeated(b"[", b'{"rt":1},', 400),
    "json records": lambda: repeated(b"[", b"{},", 190),
    "eprime": lambda: repeated(b"*** Header Start ***\n", b"a: 1\n", 400),
    "r": huge_r_sequence,
}
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from stanpsych.cli.main import run
sys.exit(run(["read", "ex-gaussian", sys.argv[1]]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on a process")
@pytest.mark.parametrize("kind", HUGE)
def test_a_small_file_that_unpacks_to_a_huge_one_is_refused_within_a_cap(tmp_path, kind):
    (tmp_path / "data").write_bytes(HUGE[kind]())
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, tmp_path / "data"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 2, done.stderr[-500:]
    assert "more than the limit" in done.stderr
