"""`ImageDetRecordIter`: against MXNet where nothing is drawn, and else against the pixels."""

import numpy as np
import pytest

from tests.oracle import Cases

cases = Cases(__file__, atol=1e-6)
test_matches_mxnet = cases.test()

cases.snippets(
    *(
        f"read({arguments})"
        for arguments in (
            "",
            "label_pad_width=14, label_pad_value=9, round_batch=False",
            "label_pad_width=8",
            "label_width=7",
            "resize_mode='fit', mean_r=1",
            "resize_mode='shrink', data_shape=(3, 6, 10)",
            "resize_mode='shrink', resize=2",
            "resize_mode='other'",
            "rand_mirror_prob=1, mean_r=2, std_r=2, std_g=0, scale=3",
            "path_imglist='boxes.lst'",
            "rand_crop_prob=1, num_crop_sampler=3, min_crop_scales=(0.1, 0.2)",
        )
    ),
    setup="""
file = mx.recordio.MXRecordIO('boxes.rec', 'w')
for n in range(3):
    picture = (np.arange(96).reshape(4, 8, 3) * 2 + n).astype('uint8')
    label = [2, 5] + [n, 0.1, 0.2, 0.5, 0.6] * (n % 2 + 1)
    file.write(mx.recordio.pack_img(mx.recordio.IRHeader(0, label, n, 0), picture, 3, '.png'))
file.close()
with open('boxes.lst', 'w') as file:
    file.writelines(f'{n}\\t2\\t6\\t7\\t0\\t0\\t0.5\\t1\\t{n}\\t{n}.png\\n' for n in range(3))

def read(data_shape=(3, 4, 4), **options):
    options.update(data_shape=data_shape, batch_size=2, preprocess_threads=1)
    batches = mx.io.ImageDetRecordIter(path_imgrec='boxes.rec', **options)
    return [(each.pad, each.data[0].copy(), each.label[0].copy()) for each in batches]
""",
)

BOX = (0.25, 0.5, 0.5, 0.75)


def examples(folder, label=(2, 5, 0, *BOX), **options):
    """Return 40 draws of a white box on black: the grey pictures, and their labels."""
    import mxfront as mx

    picture = np.zeros((64, 96, 3), np.uint8)
    picture[32:48, 24:48] = 255
    with mx.recordio.MXRecordIO(str(folder / "one.rec"), "w") as file:
        file.write(mx.recordio.pack_img(mx.recordio.IRHeader(0, label, 0, 0), picture, 3, ".png"))
    batch = mx.io.ImageDetRecordIter(
        path_imgrec=str(folder / "one.rec"), data_shape=(3, 100, 100), batch_size=40, **options
    ).next()
    return batch.data[0].asnumpy().mean(1), batch.label[0].asnumpy()


@pytest.mark.parametrize(
    "options",
    [
        {"rand_mirror_prob": 0.5},
        {"rand_pad_prob": 0.5, "max_pad_scale": 3, "fill_value": 0},
        {"rand_crop_prob": 1, "min_crop_scales": 0.3, "max_crop_aspect_ratios": 2},
        {"rand_crop_prob": 1, "min_crop_scales": 0.3, "crop_emit_mode": "overlap"},
    ],
    ids=str,
)
def test_the_box_follows_its_pixels(tmp_path, options):
    pictures, labels = examples(tmp_path, **options)
    assert len(np.unique(labels, axis=0)) > 1
    for picture, label in zip(pictures, labels, strict=True):
        rows, columns = np.nonzero(picture > 127)
        seen = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        np.testing.assert_allclose(label[7:] * 100, seen, atol=1.5)


def test_a_crop_meets_its_sampler(tmp_path):
    pictures, labels = examples(
        tmp_path,
        rand_crop_prob=1,
        num_crop_sampler=2,
        min_crop_scales=0.2,
        max_crop_scales=(0.4, 0.5),
        min_crop_sample_coverages=0.4,
        max_crop_trials=500,
    )
    assert (labels[:, 9:] - labels[:, 7:9]).prod(1).min() >= 0.399
    assert pictures.mean((1, 2)).min() > 0.38 * 255


@pytest.mark.parametrize(
    ("name", "limit", "darkest"), [("illumination", 30, 225), ("contrast", 0.5, 127)]
)
def test_colours_vary_within_their_limit(tmp_path, name, limit, darkest):
    options = {f"random_{name}_prob": 1, f"max_random_{name}": limit}
    whites = examples(tmp_path, **options)[0].max((1, 2))
    assert darkest <= whites.min() < (darkest + 255) / 2


@pytest.mark.parametrize("label", [3.0, (2, 4, 0, 0, 1, 1), (2, 5, 0, *BOX, 1), (9, 5, 0, *BOX)])
def test_a_label_without_whole_objects_is_refused(tmp_path, label):
    import mxfront as mx

    with pytest.raises(mx.MXNetError, match="whole objects"):
        examples(tmp_path, label)
