# constructor's recipe. build.py sets the variables, and makes the files that are named here.
name: ShapeSearch
version: {{ environ['SHAPESEARCH_VERSION'] }}
company: ShapeSearch
environment: ../runtime
license_file: LICENSE
extra_files:
  - LICENSE
  - wheels.zip
  - finish.py
post_install: finish.sh # [unix]
post_install: finish.bat # [win]
installer_type: sh # [unix]
installer_type: exe # [win]
default_prefix: $HOME/.local/opt/ShapeSearch # [unix]
default_prefix: '%LOCALAPPDATA%\Programs\ShapeSearch' # [win]
conclusion_text: ShapeSearch is installed, and is in your applications menu.
check_path_spaces: false
initialize_conda: false
register_envs: false
register_python: false
virtual_specs: # [linux]
  - __glibc>={{ environ['SHAPESEARCH_GLIBC'] }} # [linux]
