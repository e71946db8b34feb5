"""From ONNX to a symbol and its weights.

| Module | Job |
|---|---|
| `reading`, `schemas` | The file and its external data; what `onnx` knows of an operator |
| `translator` | The walk over nodes, functions and subgraphs, and the report of what is refused |
| `table`, `rules` | How an operator's rule is written; the rules, one family a file |
| `tensors`, `weights` | What a rule computes on; the nodes and variables that it makes |
| `deferred` | The node for a step that has to wait for sizes |
| `api` | MXNet's three functions |
"""
