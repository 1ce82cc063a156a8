# netcdf4-python's MPI build, in an environment of its own, for the tests of `slabio run`.
name: slabio-netcdf4-mpi
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - netcdf4=*=mpi_mpich*
  - hdf5=1.14.*
  - mpi4py
