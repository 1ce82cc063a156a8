# Only the compiler. The libraries are those of environment.yml.
name: slabio-ifx
channels:
  - conda-forge
  - nodefaults
dependencies:
  - ifx_impl_linux-64=2026
