"""GVCNN, the Group-View Convolutional Neural Network."""
