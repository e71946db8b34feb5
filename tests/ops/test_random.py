"""The rows of the samplers and densities. `test_distributions` looks at what is drawn."""

from tests.ops.rows import Rows, between, constant, positive

row = cases = Rows(__file__)
test_row = cases.test()

ours, drawn = row.using(oracle=False), row.using(oracle=False, gradient=None)
both = row.using(gradient="both", tolerance=1e-4)

COUNTS = [[0, 1, 4], [2, 0, 3]]
INPUTS = {
    "uniform": (between(0, 1, 2, 3), between(-2, -1, 2), between(2, 3, 2)),
    "normal": ((2, 3), (2,), positive(2)),
    "gamma": (positive(2, 3), positive(2), positive(2)),
    "exponential": (positive(2, 3), positive(2)),
    "poisson": (COUNTS, positive(2)),
    "negative_binomial": (COUNTS, positive(2), between(0.2, 0.8, 2)),
    "generalized_negative_binomial": (COUNTS, positive(2), positive(2)),
}
for name, (sample, *parameters) in INPUTS.items():
    drawn(f"_random_{name}", shape=(2, 3), dtype="float64")
    drawn(f"_random_{name}_like", (2, 3))
    drawn(f"_sample_{name}", *parameters, shape=(3,))
    both(f"_random_pdf_{name}", sample, *parameters)
    both(f"_random_pdf_{name}", sample, *parameters, is_log=True)

row("_random_pdf_normal", (2,), (2,), positive(2))
both("_random_pdf_dirichlet", between(0.2, 0.5, 2, 2, 3), positive(2, 3))
both("_random_pdf_dirichlet", between(0.2, 0.5, 3), positive(3), is_log=True)
ours("_against_samples", (2, 3), (2, 2, 3), kept=1)

row("_random_randint", low=2**40, high=2**40 + 1, shape=(2,), dtype="int64")
row("_sample_multinomial", [[0, 1, 0], [0, 0, 1]], shape=(2, 2), get_prob=True)
row("_sample_multinomial", [0, 1, 0], dtype="uint8")
drawn("_shuffle", (4, 2))
drawn("_sample_unique_zipfian", range_max=9, shape=(2, 3))
ours("_take_classes", (2, 3), constant([[0, 0], [2, 1]], "int32"))
ours("_add_to_classes", (2, 2), constant([[0, 0], [2, 1]], "int32"), (2, 3))

row.refused("_random_normal", scale=-1, because="at least 0 for scale")
row.refused("_random_uniform", dtype="int32", because="float32")
row.refused("_random_randint", low=3, high=3, because="low below high")
row.refused("_random_randint", low=0, high=2**40, because="within int32")
row.refused("_sample_gamma", [1, -1], [1, 1], because="positive number for alpha")
row.refused("_sample_multinomial", [0.5, -0.5], because="probabilities")
row.refused("_sample_multinomial", positive(300), dtype="uint8", because="at most 256")
row.refused("_sample_unique_zipfian", range_max=2, shape=(1, 3), because="at most 2")
row.refused("_random_pdf_poisson", (2, 3), (3,), because="shapes")
