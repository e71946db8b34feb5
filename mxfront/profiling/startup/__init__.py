"""The folder that goes on a child's PYTHONPATH. It must hold nothing but `sitecustomize`."""
