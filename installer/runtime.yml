# What the installer takes from conda-forge. All else comes as wheels, as pyproject.toml lists it.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip
  - pyside6 # with the system libraries that Qt needs, so that installing takes no root
  - python-annoy # built for any processor of the platform
  - pytorch=*=cpu*
  - torchvision=*=cpu*
