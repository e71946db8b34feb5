"""Build three ResNets, cut each after every activation, and size up a classifier on every cut."""

import math

import mxfront as mx

BLOCKS = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3)}  # By depth, for each stage.
FILTERS = (256, 512, 1024, 2048)
CLASSES, RESOLUTIONS = 37, range(128, 385, 32)


def unit(
    x: mx.sym.Symbol, name: str, filters: int, size: int, stride: int = 1, activate: bool = True
) -> mx.sym.Symbol:
    window = {"kernel": (size, size), "stride": (stride, stride), "pad": (size // 2, size // 2)}
    x = mx.sym.Convolution(x, **window, num_filter=filters, no_bias=True, name=f"{name}_conv")
    x = mx.sym.BatchNorm(x, fix_gamma=False, eps=2e-5, momentum=0.9, name=f"{name}_bn")
    return mx.sym.Activation(x, act_type="relu", name=f"{name}_relu") if activate else x


def classifier(x: mx.sym.Symbol, classes: int) -> mx.sym.Symbol:
    x = mx.sym.Pooling(x, kernel=(1, 1), global_pool=True, pool_type="avg", name="pool")
    x = mx.sym.FullyConnected(mx.sym.Flatten(x, name="flat"), num_hidden=classes, name="fc")
    return mx.sym.SoftmaxOutput(x, name="softmax")


def resnet(depth: int) -> mx.sym.Symbol:
    x = unit(mx.sym.var("data"), "stem", 64, 7, stride=2)
    x = mx.sym.Pooling(x, kernel=(3, 3), stride=(2, 2), pad=(1, 1), pool_type="max", name="stem")
    for stage, (blocks, filters) in enumerate(zip(BLOCKS[depth], FILTERS, strict=True), 1):
        # The early stages are frozen in fine-tuning.
        with mx.AttrScope(lr_mult="0" if stage < 3 else "0.1"):
            for block in range(blocks):
                name, stride = f"stage{stage}_{block}", 2 if stage > 1 and block == 0 else 1
                y = unit(x, f"{name}_a", filters // 4, 1)
                y = unit(y, f"{name}_b", filters // 4, 3, stride)
                y = unit(y, f"{name}_c", filters, 1, activate=False)
                if block == 0:
                    x = unit(x, f"{name}_skip", filters, 1, stride, activate=False)
                x = mx.sym.Activation(x + y, act_type="relu", name=f"{name}_relu")
    return classifier(x, 1000)


def trained_weights(network: mx.sym.Symbol, resolution: int) -> int:
    """Count the weights that fine-tuning would change."""
    shapes, _, _ = network.infer_shape(data=(1, 3, resolution, resolution))
    attributes = network.attr_dict()
    return sum(
        math.prod(shape)
        for name, shape in zip(network.list_arguments(), shapes, strict=True)
        if name not in ("data", "softmax_label")
        and attributes.get(name, {}).get("__lr_mult__") != "0"
    )


def survey(depth: int) -> None:
    layers = resnet(depth).get_internals()
    cuts = [name for name in layers.list_outputs() if name.endswith("_relu_output")]
    for resolution in RESOLUTIONS:
        for cut in cuts:
            network = classifier(layers[cut], CLASSES)
            _, (features,), _ = layers[cut].infer_shape(data=(1, 3, resolution, resolution))
            print(depth, resolution, cut, features, trained_weights(network, resolution))


def main() -> None:
    for depth in BLOCKS:
        survey(depth)


if __name__ == "__main__":
    main()
