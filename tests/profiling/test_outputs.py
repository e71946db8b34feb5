import pytest

from mxfront._profiling._outputs import first_mismatch


@pytest.mark.parametrize(
    ("expected", "got", "line"),
    [
        ("loss 0.69314718", "loss 0.69314724", None),
        ("[ 1.   -2.5e-09]", "[1.0000001\n 3e-08]", None),
        ("0.124", "0.125", None),
        ("<Net at 0x7f01>", "<Net at 0x7fe2>", None),
        ("nan inf", "nan  inf\n", None),
        ("[1.3e+00 2.0412e-03]", "[1.3e+00 2.0447e-03]", None),
        ("[1.3e+00 2.0412e-03]", "[1.3e+00 2.0612e-03]", 1),
        ("0.124", "0.126", 1),
        ("0.5", "0.6", 1),
        ("1.000e-03", "2.000e-03", 1),
        ("a\n1000000", "a\n1000001", 2),
        ("conv1", "conv2", 1),
        ("1.0", "-1.0", 1),
        ("1.0", "nan", 1),
        ("a", "a\nb", 2),
        ("a\nb", "a", 2),
    ],
)
def test_outputs_are_compared_to_a_tolerance(expected, got, line):
    mismatch = first_mismatch(expected, got)
    assert (mismatch and mismatch.line) == line


@pytest.mark.parametrize(
    ("expected", "got", "line"),
    [
        ("<Net at 0x7f01> 1.5", "<Net at 0x7fe2> 1.5", None),
        ("a\n0.69314718", "a\n0.69314719", 2),
        ("1.0", "1", 1),
        ("a b", "a  b", 1),
        ("a", "a\n", 2),
        ("0x7f01", "0x7fe2", 1),
    ],
)
def test_exact_outputs_differ_only_in_addresses(expected, got, line):
    mismatch = first_mismatch(expected, got, exact=True)
    assert (mismatch and mismatch.line) == line
