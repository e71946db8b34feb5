"""Hybridize SqueezeNet from the model zoo, and classify 224 x 224 pictures one at a time."""

import numpy as np

import mxfront as mx

PICTURES = 600


def main() -> None:
    mx.random.seed(0)
    network = mx.gluon.model_zoo.vision.squeezenet1_1()
    network.initialize(mx.init.MSRAPrelu(factor_type="in"))
    network.hybridize()

    generator = np.random.default_rng(0)
    confidence = 0.0
    for _ in range(PICTURES):
        picture = mx.nd.array(generator.random((1, 3, 224, 224), dtype=np.float32))
        confidence += network(picture).softmax().max().asscalar()
    print(f"mean confidence {confidence / PICTURES:.3f}")


if __name__ == "__main__":
    main()
