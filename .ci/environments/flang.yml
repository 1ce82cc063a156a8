# Only the compiler. The libraries are those of environment.yml.
name: slabio-flang
channels:
  - conda-forge
  - nodefaults
dependencies:
  - flang=22
