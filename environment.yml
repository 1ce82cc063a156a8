# The stack that ./run builds on. The compiler is the system's, if it has one.
name: slabio
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake>=3.25
  - ninja
  - ccache
  - pkg-config
  - mpich>=4.2
  - hdf5=1.14.*=mpi_mpich*
  - libnetcdf=*=mpi_mpich*
  - libpnetcdf=*=mpi_mpich*
  - netcdf-fortran=*=mpi_mpich*
  - libhwy
  - tomlplusplus
  - nlohmann_json
  - cli11
  - fmt
  - xxhash
  - isa-l
  - libdeflate
  - zstd
  # The Python package
  - python=3.12
  - numpy
  - nanobind
  - scikit-build-core
  - pip
  - mpi4py
  - xarray
  - dask-core
  # Tests
  - gtest
  - gmock
  - rapidcheck
  - netcdf4
  - h5py
  - pytest
  - ruff
  - mypy
  # Peers in the benchmarks
  - libadios2=*=mpi_mpich*
  - parallelio=*=mpi_mpich*
