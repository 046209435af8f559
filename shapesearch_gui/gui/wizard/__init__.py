"""The training wizard and the weights manager. Whatever needs torch runs in a child process."""
