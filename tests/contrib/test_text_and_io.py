"""`contrib.text`, WikiText and `contrib.io`, against MXNet."""

import hashlib
import zipfile
from pathlib import Path
from unittest import mock

from tests.oracle import Cases

cases = Cases(__file__)
test_matches_mxnet = cases.test()

cases.snippets(
    "dict(counts), dict(count('A;a,b', ';', ',', True, counts))",
    "v = Vocabulary(counts); v.idx_to_token, v.token_to_idx, len(v), v.reserved_tokens",
    "v = Vocabulary(counts, 2, 1, 'c', ['b', 'z']); v.idx_to_token, v.reserved_tokens",
    "Vocabulary(counts, min_freq=2).idx_to_token, Vocabulary().idx_to_token",
    "v = Vocabulary(counts); v.to_indices(['b', '?']), v.to_indices('a'), v.to_tokens([1, -1])",
    "Vocabulary(counts).to_tokens(9)",
    "Vocabulary(counts, reserved_tokens=['<unk>'])",
    "Vocabulary(counts, min_freq=0)",
    setup="""
Vocabulary, count = mx.contrib.text.vocab.Vocabulary, mx.contrib.text.utils.count_tokens_from_str
counts = count(' d c  b\\n\\nc b a c ')
""",
)


@cases.add
def batches_of_a_loader(mx):
    samples = mx.gluon.data.ArrayDataset(mx.nd.arange(10).reshape(5, 2), list(range(5)))
    batches = mx.contrib.io.DataLoaderIter(mx.gluon.data.DataLoader(samples, 3), "x")
    found = [[tuple(each) for each in (*batches.provide_data, *batches.provide_label)]]
    for _ in range(2):
        found += [(b.pad, b.data[0].shape, b.data[0][:2], b.label[0][:2]) for b in batches]
        batches.reset()
    return found


TEXT = " = Cats = \n \n the cat sat on the mat \n the <unk> sat \n"


@cases.add
def wikitext_in_place(mx):
    Path("wiki.train.tokens").write_text(TEXT)
    Path("wiki.test.tokens").write_text("the dog sat on the cat\n")
    text = mx.gluon.contrib.data.text
    with mock.patch.object(getattr(text, "downloads", text), "check_sha1", return_value=True):
        train = text.WikiText2(".", seq_len=4)
        test = text.WikiText103(".", "test", train.vocabulary, 3)
    return train[:], test[1], len(train), train.vocabulary.idx_to_token, dict(train.frequencies)


def test_wikitext_is_fetched_and_unpacked(tmp_path, monkeypatch):
    from mxfront.gluon.contrib.data.text import WikiText2

    archive = tmp_path / "gluon/dataset/wikitext-2/wikitext-2-v1.zip"
    archive.parent.mkdir(parents=True)
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("wikitext-2/wiki.valid.tokens", TEXT)
    monkeypatch.setenv("MXNET_GLUON_REPO", tmp_path.as_uri())
    monkeypatch.setattr(WikiText2, "_archive_sha1", hashlib.sha1(archive.read_bytes()).hexdigest())
    monkeypatch.setitem(WikiText2._sha1s, "validation", hashlib.sha1(TEXT.encode()).hexdigest())
    words = WikiText2(tmp_path / "here", "validation", seq_len=3)
    assert words.vocabulary.to_tokens(words[0][1].tolist()) == ["Cats", "=", "<eos>"]
