"""MXNet's three functions for reading ONNX."""

from typing import TYPE_CHECKING, Any

from mxfront._core.accel import array
from mxfront._core.devices import Context, usable
from mxfront.ndarray import NDArray
from mxfront.ndarray._array import DIALECT
from mxfront.onnx._import.reading import Source
from mxfront.onnx._import.translator import Translator, inputs_of
from mxfront.symbol import Symbol

if TYPE_CHECKING:
    from mxfront.gluon import SymbolBlock

Weights = dict[str, NDArray]


class Imported:
    """A model's symbol, its inputs in the file's order, and its weights."""

    def __init__(self, model_file: Any) -> None:
        self.source = Source(model_file)
        translator = Translator(self.source)
        self.symbol = Symbol(tuple(translator.heads()))
        self.inputs = [Symbol((entry,)) for entry in translator.inputs]
        graph, arrays = self.symbol._graph, translator.builder.arrays
        self.arg_params, self.aux_params = (
            {
                n.name: array.wrap(arrays[n].copy(), DIALECT, usable(None))
                for n in own
                if n in arrays
            }
            for own in (graph.arguments, graph.auxiliary)
        )


def import_model(model_file: Any) -> tuple[Symbol, Weights, Weights]:
    """Return an ONNX file's symbol, its `arg_params` and its `aux_params`.

    Raises MXNetError, which lists every node that is not supported.
    """
    model = Imported(model_file)
    return model.symbol, model.arg_params, model.aux_params


def import_to_gluon(model_file: Any, ctx: Context | list[Context] | None = None) -> "SymbolBlock":
    """Return an ONNX file as a block, which takes the file's inputs in their order."""
    from mxfront.gluon import SymbolBlock

    model = Imported(model_file)
    block = SymbolBlock(model.symbol, model.inputs)
    for name, values in (model.arg_params | model.aux_params).items():
        parameter = block.params[name]
        parameter._load_init(values, ctx, cast_dtype=True, dtype_source="saved", owned=True)
    return block


def get_model_metadata(model_file: Any) -> dict[str, list[tuple[Any, ...]]]:
    """Return what an ONNX file declares of its inputs and outputs. An open size is 0.

    "input_tensor_data" lists (name, shape, ONNX's code for the dtype), and "output_tensor_data"
    lists (name, shape).
    """
    return metadata_of(Source(model_file))


def metadata_of(source: Source) -> dict[str, list[tuple[Any, ...]]]:
    """Like `get_model_metadata`."""

    def described(value: Any) -> tuple[Any, ...]:
        known = value.type.tensor_type
        return value.name, tuple(size.dim_value for size in known.shape.dim), known.elem_type

    graph = source.model.graph
    return {
        "input_tensor_data": [described(each) for each in inputs_of(graph)],
        "output_tensor_data": [described(each)[:2] for each in graph.output],
    }
