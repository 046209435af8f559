# What builds the installer. `scripts/package` makes this environment.
channels: [conda-forge]
dependencies: [python=3.12, constructor>=3.14, conda-standalone, conda]
