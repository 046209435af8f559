"""The tabs that show the networks' inputs and outputs, from descriptors/explanation."""
