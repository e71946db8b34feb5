"""The programs in MXNet's `example/` run unchanged, on made-up data."""

import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.ecosystem import made_up as data

VALIDATION, PERPLEXITY = "Validation-accuracy=", "Validation-perplexity="
LEARNT = (0.9, 1)
PREDICTED = (1, 6)  # A perplexity, which is 21 or more for a guess.
RBM = "--num-epoch 1 --num-hidden 8 --k 2 --ais-intermediate-steps 2 --ais-num-batch 1 --no-cuda"
LSTM = "--num-epochs 6 --num-layers 1 --num-hidden 16 --num-embed 16 --lr 0.2 --mom 0.9"
WORDS = "--epochs 4 --emsize 16 --nhid 16 --tied --batch_size 4 --bptt 8"

# For each command: what makes its data, the words before the last figure to judge, and its range.
# Where a few steps can teach nothing, the range only asks for a sane number.
PROGRAMS = {
    "image-classification/train_mnist.py --num-epochs 3": (data.mnist, VALIDATION, LEARNT),
    "image-classification/train_mnist.py --num-epochs 2 --network lenet":
        (data.mnist, VALIDATION, LEARNT),
    "image-classification/train_cifar10.py --num-epochs 3 --num-layers 8 --batch-size 16 "
    "--num-examples 320":
        (data.cifar_records, "Train-accuracy=", (0.5, 1)),
    "module/mnist_mlp.py": (data.many_digits, "validation Accuracy: ", LEARNT),
    "module/sequential_module.py": (data.many_digits, VALIDATION, LEARNT),
    "numpy-ops/custom_softmax.py": (data.mnist, VALIDATION, LEARNT),
    "dsd/mlp.py --pruning_switch_epoch 2,4 --weight_sparsity 50,0 --bias_sparsity 0,0":
        (data.mnist, VALIDATION, LEARNT),
    "stochastic-depth/sd_mnist.py": (data.mnist, VALIDATION, LEARNT),
    "svrg_module/api_usage_example/example_inference.py -e 4":
        (None, "Validation Set is ", (0, 0.1)),
    f"rnn/bucketing/lstm_bucketing.py {LSTM}": (data.corpus, PERPLEXITY, PREDICTED),
    f"rnn/bucketing/cudnn_rnn_bucketing.py {LSTM} --gpus 0": (data.corpus, PERPLEXITY, PREDICTED),
    f"rnn/word_lm/train.py {WORDS}": (data.corpus, "Perplexity: ", PREDICTED),
    "model-parallel/matrix_factorization/train.py --num-epoch 3 --batch-size 20 --factor-size 4":
        (data.ratings, "Validation-mse=", (0, 1)),
    f"restricted-boltzmann-machine/binary_rbm_module.py {RBM}":
        (data.few_digits, "train log-likelihood ", (-600, 0)),
    f"restricted-boltzmann-machine/binary_rbm_gluon.py {RBM} --data-loader-num-worker 1":
        (data.few_digits, "train log-likelihood ", (-600, 0)),
    "ssd/train.py --network resnet50 --pretrained= --data-shape 128 --batch-size 2 --end-epoch 2 "
    "--num-class 1 --class-names box --label-width 20 --freeze=":
        (data.boxes, "Train-CrossEntropy=", (0, 5)),
    "rcnn/train.py --network resnet50 --resume start.params --save-prefix net --epochs 2 "
    "--imageset 2007_trainval --img-short-side 128 --img-long-side 128 --rpn-anchor-scales (4,) "
    "--rpn-anchor-ratios (1,) --rpn-post-nms-topk 16 --rcnn-batch-rois 4":
        (data.voc, "Train-RCNNLogLoss=", (0, 3.04)),  # A guess among 21 classes gives 3.045.
    # At its default rate this diverges for some seeds, in MXNet too.
    "gluon/mnist/mnist.py --epochs 2 --lr 0.03": (data.mnist, "Validation: accuracy=", LEARNT),
    "gluon/image_classification.py --dataset mnist --model resnet18_v1 --mode hybrid --epochs 1":
        (data.few_digits, "validation: accuracy=", (0, 1)),
    # At its defaults the perplexity is 5 to 9, by the seed, as in MXNet without oneDNN's RNN.
    f"gluon/word_language_model/train.py {WORDS} --hybridize --lr 5 --dropout 0.1":
        (data.corpus, "test ppl ", PREDICTED),
    "gluon/lstm_crf/lstm_crf.py": (None, "Negative Log Likelihood ", (0, 3)),
    "gluon/super_resolution/super_resolution.py --epochs 2 --batch_size 2 --test_batch_size 2 "
    "--upscale_factor 4":
        (data.photographs, "psnr: ", (5, 50)),
    "gluon/dc_gan/dcgan.py --dataset mnist --nepoch 1 --ngf 4 --ndf 4 --batch-size 32 "
    "--inception_score=":
        (data.few_digits, "binary training acc at epoch 0: accuracy=", (0, 1)),
}  # fmt: skip


@pytest.mark.parametrize("command", PROGRAMS, ids=lambda command: command.split()[0])
def test_example(tmp_path, monkeypatch, command):
    with tarfile.open(os.environ["MXNET_EXAMPLES"]) as archive:
        archive.extractall(tmp_path, filter="data")  # Afresh, since they write beside themselves.
    name, *arguments = command.split()
    program, (make_data, label, (least, most)) = tmp_path / name, PROGRAMS[command]
    monkeypatch.chdir(program.parent)
    monkeypatch.syspath_prepend(program.parent)
    if make_data:
        make_data()

    home, here = program.parent / "home", Path(__file__).parent
    settings = {"HOME": home, "MXNET_HOME": home / ".mxnet", "PYTHONPATH": here.parents[1]}
    runner = [sys.executable, "-m", "mxfront", "run", "--old-numpy", "--gpu-as-cpu"]
    done = subprocess.run(
        [*runner, here / "offline.py", program, *arguments],
        env=os.environ | settings | {"MPLBACKEND": "agg"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
    )
    print(done.stdout[-2000:])
    assert done.returncode == 0
    figure = re.findall(rf"{label}(-?\d+\.?\d*(?:e-?\d+)?|nan|-?inf)", done.stdout)[-1]
    assert least <= float(figure) <= most
