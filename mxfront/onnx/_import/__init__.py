"""From ONNX to a symbol and its weights.

| Module | Job |
|---|---|
| `reading`, `schemas` | The file and its external data; what `onnx` knows of an operator |
| `translator` | The walk over nodes, functions and subgraphs, and the report of what is refused |
| `table`, `rules` | How an operator's rule is written; the rules, one family a file |
| `tensors`, `building` | What a rule computes on; the nodes and variables that it makes |
| `narrow` | bfloat16, int4 and the like, in wider dtypes |
| `idioms` | What exporters write as several nodes |
| `deferred`, `programs`, `reexporting` | The node for steps that wait for sizes |
| `api` | MXNet's three functions |
"""
