"""Downloads, from a server of our own that holds the published files."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

import stanpsych
from stanpsych.tables.published import catalogue


@pytest.fixture
def server(datasets, tmp_path, monkeypatch):
    sources = pd.read_csv(datasets / "originals/sources.tsv", sep="\t")
    files = {
        f"/{row.repo}/{row.commit}/{row.path}": (datasets / "originals" / row.file).read_bytes()
        for row in sources.itertuples()
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.send_response(200 if self.path in files else 404)
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.files, running.asked = files, []
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("STANPSYCH_MIRROR", f"http://127.0.0.1:{running.server_port}")
        monkeypatch.setattr("stanpsych.tables.published.cache_folder", lambda: tmp_path)
        yield running
        running.shutdown()


@pytest.mark.parametrize("tidy", ["ahn2014/igt.csv", "steingroever2015/igt.csv", "wagenmakers2008/exp2.csv"])
def test_trials_match_an_independent_tidying(server, datasets, tidy):
    expected = pd.read_csv(datasets / tidy).sort_values(["participant", "trial"], ignore_index=True)
    pd.testing.assert_frame_equal(stanpsych.published(tidy.split("/")[0]), expected)


def test_beliefs_match_an_independent_tidying(server, datasets, command, tmp_path):
    folder = datasets / "franke2016"
    others = {"numbers": folder / "number.csv", "comparisons": folder / "lightning.csv"}
    assert command("published", "franke2016", "--out", tmp_path / "answers.csv")[0] == 0
    expected = stanpsych.read("beliefs", folder / "slider.csv", **others)
    pd.testing.assert_frame_equal(stanpsych.read("beliefs", tmp_path / "answers.csv"), expected)


def test_data_are_fetched_once_and_credited_every_time(server, command):
    for _ in range(2):
        status, out, notes = command("published", "ahn2014")
        assert status == 0 and out.count("\n") == 12_884 and "Ahn et al. (2014)" in notes
    assert len(server.asked) == 3
    assert command("published")[1].count("\n") == len(catalogue()) == 4


def test_a_file_that_is_not_the_published_one_is_refused(server, tmp_path, command):
    (path,) = (path for path in server.files if path.endswith("PropData.txt"))
    server.files[path] += b"1\n"
    status, _, notes = command("published", "wagenmakers2008")
    assert status == 1 and "does not match" in notes and not list(tmp_path.rglob("*.txt"))
    del server.files[path]
    assert "404" in command("published", "wagenmakers2008")[2]


def test_an_analysis_credits_its_data(server, tmp_path):
    text = '[data.d]\npublished = "wagenmakers2008"\nwhere = "participant <= 3 and block == 0 and correct == 1"\n'
    short = "draws = 50\nmax_draws = 50\n"
    text += f'[fits.shifted-wald]\ncheck = false\n{short}[recoveries.shifted-wald]\ndata = "d"\nsets = 2\n{short}'
    (tmp_path / "a.toml").write_text(text)
    done = stanpsych.run(tmp_path / "a.toml", cores=1)
    assert "Read 2" in done.results["fits/shifted-wald"].notes[-1]
    assert done.results["recoveries/shifted-wald"].notes[0] == "Of 2 fits, 2 did not converge and 0 failed."
    assert "Wagenmakers, Ratcliff, Gomez &amp; McKoon" in (done.folder / "index.html").read_text("utf-8")
