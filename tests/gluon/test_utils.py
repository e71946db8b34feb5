"""`gluon.utils`, and the model store, which downloads from a server on the loopback address."""

import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.oracle import Cases

cases = Cases(__file__)
test_matches_mxnet = cases.test()

cases.snippets(
    "u.split_data(x, 2, 1)",
    "u.split_data(x, 3, even_split=False)",
    "u.split_data(x, 3)",
    "u.split_data(x, 2, -1)",
    "[(p, p.context) for p in u.split_and_load(x, [mx.cpu(0), mx.cpu(1)], 1)]",
    "u.split_and_load(np.arange(3), [mx.cpu(1)])",
    "a = [x, nd.ones(2)]; u.clip_global_norm(a, 2), a",
    "a = [x]; u.clip_global_norm(a, 100, False), a",
    "a = [x * 0]; u.clip_global_norm(a, 1), a",
    "u.clip_global_norm([], 1)",
    "[u.shape_is_known(s) for s in (None, (), (0, 2), (1, 2))]",
    "u.shape_is_known((-1, 2))",
    "u._indent('a\\nb\\n\\nc', 2)",
    "[u._brief_print_list(range(n), limit) for n in (3, 8, 10) for limit in (4, 7)]",
    "u._get_repo_file_url('gluon/dataset', 'file')",
    setup="u = mx.gluon.utils; x = nd.arange(10).reshape((5, 2))",
)

BODY = b"weights" * 100
SHA1 = hashlib.sha1(BODY).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """Gives the server's `replies` in turn: a status, a body, and the length to announce."""

    def do_GET(self):
        self.server.paths.append(self.path)
        status, body, length = self.server.replies.pop(0)
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def reply(body=BODY, status=200, missing=0):
    return status, body, len(body) + missing


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("MXNET_GLUON_REPO", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=server.serve_forever, args=(0.005,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def gluon():
    from mxfront import gluon

    return gluon


def test_clipping_warns_of_a_norm_that_is_not_finite(gluon):
    from mxfront import nd

    with pytest.warns(UserWarning, match="norm is nan"):
        gluon.utils.clip_global_norm([nd.array([1, float("nan")])], 1)


def test_download_retries_until_the_file_is_whole_and_right(gluon, server, tmp_path):
    server.replies = [reply(status=503), reply(missing=5), reply(b"other"), reply()]
    path = gluon.utils.download(f"{server.url}/a/file.bin?x=1", tmp_path, sha1_hash=SHA1)
    assert path == str(tmp_path / "file.bin")
    assert gluon.utils.check_sha1(path, SHA1)
    assert len(server.paths) == 4


def test_download_keeps_a_good_file_and_replaces_a_bad_one(gluon, server, tmp_path):
    server.replies = [reply(b"old"), reply(), reply(b"new")]
    path = tmp_path / "made" / "file"
    for options, content in [
        ({}, b"old"),
        ({}, b"old"),
        ({"sha1_hash": SHA1}, BODY),
        ({"sha1_hash": SHA1}, BODY),
        ({"overwrite": True}, b"new"),
    ]:
        gluon.utils.download(f"{server.url}/file", path, **options)
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("answer", "error", "message", "attempts"),
    [
        (reply(status=404), RuntimeError, "/file: HTTP Error 404", 1),
        (reply(status=202), RuntimeError, "HTTP Error 202", 2),
        (reply(status=206), OSError, "HTTP Error 206", 1),
        (reply(missing=5), RuntimeError, "5 more expected", 2),
        (reply(b"other"), UserWarning, f"not {SHA1}", 2),
    ],
)
def test_a_failed_download_changes_nothing(
    gluon, server, tmp_path, answer, error, message, attempts
):
    server.replies = [answer] * 2
    (tmp_path / "file").write_bytes(b"old")
    with pytest.raises(error, match=message):
        gluon.utils.download(f"{server.url}/file", tmp_path, sha1_hash=SHA1, retries=1)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
    assert len(server.paths) == attempts


def test_download_warns_when_it_will_not_verify(gluon, server, tmp_path):
    server.replies = [reply()]
    with pytest.warns(UserWarning, match="Unverified HTTPS request"):
        gluon.utils.download(f"{server.url}/file", tmp_path, verify_ssl=False)


def test_download_from_a_mirror_on_disk(gluon, tmp_path):
    (tmp_path / "a b").write_bytes(BODY)
    gluon.utils.download((tmp_path / "a b").as_uri(), tmp_path / "copy", sha1_hash=SHA1)
    assert (tmp_path / "copy").read_bytes() == BODY


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_pretrained_model_is_downloaded_once(gluon, server, tmp_path, monkeypatch):
    from mxfront import nd

    zoo, image, saved = gluon.model_zoo, nd.ones((1, 3, 8, 8)), io.BytesIO()
    trained = zoo.vision.mobilenet0_25(classes=2)
    trained.initialize("ones")
    expected = trained(image).asnumpy()
    trained.save_parameters(saved)
    checksum = hashlib.sha1(saved.getvalue()).hexdigest()
    monkeypatch.setitem(zoo.model_store._model_sha1, "mobilenet0.25", checksum)
    stem, root = f"mobilenet0.25-{checksum[:8]}", tmp_path / "models"
    server.replies = [reply(zipped({f"{stem}.params": saved.getvalue(), "../stray": b""}))]

    for _ in range(2):
        net = zoo.vision.get_model("mobilenet0.25", classes=2, pretrained=True, root=root)
        assert (net(image).asnumpy() == expected).all()
    assert server.paths == [f"/gluon/models/{stem}.zip"]
    assert sorted(each.name for each in tmp_path.rglob("*")) == [f"{stem}.params", "models"]
    zoo.model_store.purge(root)
    assert not list(root.iterdir())


@pytest.mark.parametrize(
    "body",
    [b"<html>", zipped({"other": BODY}), zipped({"alexnet-44335d1f.params": BODY})],
    ids=["no archive", "another member", "other weights"],
)
def test_a_wrong_archive_leaves_nothing(gluon, server, tmp_path, body):
    server.replies = [reply(body)]
    with pytest.raises(ValueError, match="does not hold the weights of alexnet"):
        gluon.model_zoo.model_store.get_model_file("alexnet", tmp_path)
    assert not list(tmp_path.iterdir())
