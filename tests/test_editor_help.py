"""Signatures, docstrings and stubs."""

import ast
import inspect

import pytest

import mxfront as mx
from mxfront._ops.registry import all_operators
from tools.stubs import stubs


@pytest.fixture(scope="module")
def declared():
    """The functions of each stub, by its package and its name."""
    return {
        (path.parts[1], path.stem): {
            node.name: node
            for node in ast.walk(ast.parse(text))
            if isinstance(node, ast.FunctionDef)
        }
        for path, text in stubs().items()
    }


def owner(package, stub):
    if stub == "methods":
        return {"ndarray": mx.nd.NDArray, "symbol": mx.sym.Symbol}[package]
    return getattr(getattr(mx, package), "_internal" if stub == "internal" else stub)


def test_the_stubs_have_the_functions_parameters_and_docstrings(declared):
    for (package, stub), functions in declared.items():
        assert functions, (package, stub)
        for name, node in functions.items():
            real, given = getattr(owner(package, stub), name), node.args
            listed = filter(None, [*given.args, given.vararg, *given.kwonlyargs, given.kwarg])
            names, expected = [each.arg for each in listed], [*inspect.signature(real).parameters]
            first = stub == "methods"  # There it is `self`.
            assert names[first:] == expected[first:], name
            assert ast.get_docstring(node).split() == real.__doc__.split(), name


@pytest.mark.parametrize(("package", "kind"), [("ndarray", "NDArray"), ("symbol", "Symbol")])
def test_the_stubs_have_types(declared, package, kind):
    node = declared[package, "op"]["Convolution"]
    types = {each.arg: ast.unparse(each.annotation) for each in node.args.args}
    assert ast.unparse(node.returns) == kind
    assert (types["data"], types["no_bias"]) == (f"{kind} | None", "bool")


@pytest.mark.parametrize("package", [mx.nd, mx.sym])
def test_every_operator_has_a_signature_and_a_docstring(package):
    for name, operator in all_operators().items():
        function = getattr(package._internal if name.startswith("_") else package.op, name)
        assert operator.doc.strip(), name
        assert function.__doc__.startswith(operator.doc.split("\n")[0])
        assert {*operator.inputs, *operator.shown} <= {*inspect.signature(function).parameters}


def test_arguments_by_position_are_where_the_signature_says():
    x = mx.nd.arange(6).reshape(2, 3)
    bound = inspect.signature(mx.nd.slice_axis).bind(x, 1, 0, 2).arguments
    assert mx.nd.slice_axis(x, 1, 0, 2).tolist() == mx.nd.slice_axis(**bound).tolist()
    assert (bound["axis"], bound["end"]) == (1, 2)
