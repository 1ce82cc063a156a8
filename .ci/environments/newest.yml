# The newest compilers and libraries. netCDF-Fortran and ADIOS2 have no builds that go with these.
name: slabio-newest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc=15
  - gxx=15
  - gfortran=15
  - openmpi=5
  - hdf5=2.*=mpi_openmpi*
  - libnetcdf=*=mpi_openmpi*
  - libpnetcdf=1.15=mpi_openmpi*
  - fmt=12
  - cmake
  - ninja
  - ccache
  - pkg-config
  - libhwy
  - tomlplusplus
  - nlohmann_json
  - cli11
  - xxhash
  - isa-l
  - libdeflate
  - gtest
  - gmock
  - rapidcheck
  - zstd
  - python=3.12
  - netcdf4
  - h5py
  - xarray
  - pytest
