"""Run the networks: devices, ONNX export and its cache, and the embedder."""
