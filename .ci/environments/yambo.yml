# conda-forge's Yambo, which is on Open MPI 4.1 and NetCDF-C 4.9, and what slabio needs beside it.
name: slabio-yambo
channels:
  - conda-forge
  - nodefaults
dependencies:
  - yambo=5.3.0=single*
  - libnetcdf=*=mpi_openmpi*
  - netcdf-fortran=*=mpi_openmpi*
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
