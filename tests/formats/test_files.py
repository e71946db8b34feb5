"""Opening and atomically replacing users' files."""

import errno
import gzip
import io
import os
import signal
import stat
import subprocess
import sys
import tempfile

import pytest

from mxfront._formats.files import describe, impostor, opened, replacing
from mxfront.base import MXNetError

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "net.params"
    path.write_bytes(b"old")
    return path


def save(file, then=None):
    with replacing(file) as stream:
        stream.write(b"new")
        if then is not None:
            raise then


def load(file):
    with opened(file) as stream:
        return stream.read()


@pytest.mark.parametrize("spell", [str, os.fsencode, lambda path: path, "file://{}".format])
def test_every_spelling_of_a_path(tmp_path, spell):
    path = tmp_path / ("é" + "n" * 250)
    save(spell(path))
    assert load(spell(path)) == b"new"
    assert describe(spell(path)).endswith(str(path))
    assert list(tmp_path.iterdir()) == [path]


def test_file_objects_stay_open():
    stream = io.BytesIO()
    save(stream)
    stream.seek(1)
    assert load(stream) == b"ew"
    assert not stream.closed


def test_file_objects_are_described_by_name_or_type(old):
    with old.open("rb") as stream:
        assert describe(stream) == str(old)
    assert describe(io.BytesIO()) == "<BytesIO>"


@pytest.mark.parametrize("action", [load, save])
@pytest.mark.parametrize(("file", "cause"), [(io.StringIO(), "text mode"), (1, "got int")])
def test_other_objects_are_refused(action, file, cause):
    with pytest.raises(TypeError, match=cause):
        action(file)


@pytest.mark.parametrize("action", [load, save])
@pytest.mark.parametrize("name", ["absent/net.params", "folder"])
def test_system_errors_name_the_file(tmp_path, action, name):
    (tmp_path / "folder").mkdir()
    with pytest.raises(MXNetError) as caught:
        action(tmp_path / name)
    assert f"{tmp_path / name}: {caught.value.__cause__.strerror}" in str(caught.value)


def test_a_truncated_archive_is_an_mxneterror():
    cut = io.BytesIO(gzip.compress(b"data")[:-4])
    with gzip.open(cut) as stream, pytest.raises(MXNetError, match="cannot read"):
        load(stream)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "full"), MXNetError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_save_leaves_the_old_file_and_nothing_else(old, fault, raised):
    with pytest.raises(raised):
        save(old, then=fault)
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


def test_a_write_protected_file_is_kept(old, monkeypatch):
    # Root may write anything, so the system's answer is simulated.
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(MXNetError, match="Permission denied"):
        save(old)
    assert old.read_bytes() == b"old"


@posix
def test_the_mode_is_kept_or_follows_the_umask(old):
    fresh = old.with_name("fresh")
    save(fresh)
    assert fresh.stat().st_mode == old.stat().st_mode
    old.chmod(0o640)
    save(old)
    assert stat.S_IMODE(old.stat().st_mode) == 0o640


@posix
@pytest.mark.parametrize("target", ["net.params", "not-yet"])
def test_a_link_is_followed(old, target):
    link = old.with_name("latest")
    link.symlink_to(target)
    save(link)
    assert link.is_symlink()
    assert old.with_name(target).read_bytes() == b"new"


@posix
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        save(pipe)
        assert reader.read() == b"new"
    assert pipe.is_fifo()


@posix
@pytest.mark.parametrize("mode", ["rb", "r+b", "a+b"])
@pytest.mark.parametrize("before", [b"", b"o", b"much longer"])
def test_every_save_reaches_a_file_that_is_held_open(old, mode, before):
    old.write_bytes(before)
    with old.open(mode, buffering=0) as held:
        for content in (b"first", b"2nd"):
            with replacing(old) as stream:
                stream.write(content)
            assert os.pread(held.fileno(), 99, 0) == old.read_bytes() == content
        with pytest.raises(KeyError):
            save(old, then=KeyError())
        assert os.pread(held.fileno(), 99, 0) == old.read_bytes() == b"2nd"
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /dev/fd")
def test_a_save_reaches_a_file_without_a_name():
    with tempfile.TemporaryFile() as held:
        save(f"/dev/fd/{held.fileno()}")
        assert held.read() == b"new"


@posix
def test_a_load_under_way_keeps_the_old_content(old):
    with opened(old) as stream:
        save(old)
        assert (stream.read(), old.read_bytes()) == (b"old", b"new")


@posix
def test_a_disk_that_fills_up_leaves_a_held_file_as_it_was(old, monkeypatch):
    def fill_up(new, stream):
        stream.write(new.read(1))
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr("shutil.copyfileobj", fill_up)
    with old.open("rb") as held:
        with pytest.raises(MXNetError, match="full"), replacing(old) as stream:
            stream.write(b"longer")
        assert held.read() == old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


@posix
def test_a_kill_while_a_held_file_is_rewritten_leaves_a_whole_file(old):
    program = f"""
import os, shutil
from mxfront._formats.files import replacing

def die_midway(new, stream):
    if os.write(stream.fileno(), new.read(1)):
        os.kill(os.getpid(), {signal.SIGKILL:d})

shutil.copyfileobj = die_midway
with open({str(old)!r}), replacing({str(old)!r}) as stream:
    stream.write(b"new")
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode < 0
    assert old.read_bytes() == b"new"


@pytest.mark.parametrize(
    ("head", "kind"),
    [
        (b"version https://git-lfs.github.com/spec/v1\r\n", "Git LFS"),
        (b"\xef\xbb\xbf\r\n<!doctype HTML>", "web page"),
        (b"<HTML><body>404", "web page"),
        (b'<?xml version="1.0"?><Error>', "web page"),
        (b"PK\3\4", "ZIP"),
        (gzip.compress(b"", mtime=0), "gzip"),
    ],
)
def test_impostors_are_named(head, kind):
    assert kind in impostor(head)


@pytest.mark.parametrize("head", [b"", b'{"nodes": "<html>"}', b"\x12\x01\0\0\0\0\0\0"])
def test_real_files_are_no_impostors(head):
    assert impostor(head) is None
