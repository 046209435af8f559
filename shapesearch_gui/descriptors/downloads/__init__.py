"""Download pretrained networks from Hugging Face."""
