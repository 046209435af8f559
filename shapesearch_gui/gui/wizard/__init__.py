"""The training wizard and the weights manager. Whatever needs torch runs in a child process."""

RUN_FOLDER = "training"  # in a library's folder, while it has a run that is not saved or discarded
