"""The tabs that show what the two networks saw. The numbers come from descriptors/explanation."""
