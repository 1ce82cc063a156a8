# The programs that the tests run on slabio's files. They have an environment of their own, with serial libraries, as
# their users have, and so that they do not hold back the versions in environment.yml.
name: slabio-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nco
  - cdo
  - openpmd-api=*=nompi*
  - openpmd-validator
  - openpmd-viewer
  - hdf5=*=nompi*
