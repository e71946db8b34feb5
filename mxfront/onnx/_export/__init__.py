"""From a graph to ONNX. `_ops.exporting` says how an operator's rule is written.

| Module | Job |
|---|---|
| `api`, `sources`, `inputs` | `export_model`; each kind of model; the types of its inputs |
| `graphs`, `inferred` | A whole graph, and the report of what is refused; what inference adds |
| `walking` | Going through nodes. Each of the next three rows extends that walker |
| `subscripts`, `memory` | Subscripts and writes |
| `statements`, `builtins`, `data` | The rest of Python in a graph function |
| `joining`, `control`, `loops` | Branches, calls and loops |
| `tracing`, `numbers`, `legacy` | Running Python on placeholders; open sizes as numbers; `mx.nd` |
| `model`, `formulas` | The `W` of a rule; the rule of whatever has a formula |
| `writer`, `tensor`, `library`, `protos` | ONNX's nodes, values, operators and files |
"""
