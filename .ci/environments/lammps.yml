# conda-forge's LAMMPS, which is on Open MPI 5, and what slabio needs beside it.
name: slabio-lammps
channels:
  - conda-forge
  - nodefaults
dependencies:
  - lammps=2025.*=cpu*openmpi*
  - libnetcdf=*=mpi_openmpi*
  - libpnetcdf=*=mpi_openmpi*
  - cmake>=3.25
  - ninja
  - ccache
  - pkg-config
  - libhwy
  - tomlplusplus
  - nlohmann_json
  - cli11
  - fmt
  - xxhash
  - isa-l
  - libdeflate
  - zstd
  - gtest
  - gmock
  - rapidcheck
  - python=3.12
  - netcdf4
  - h5py
  - xarray
  - pytest
