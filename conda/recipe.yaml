# The library with its command, and the Python package. docs/building.md says how to build them.
context:
  version: "0.1.0"

recipe:
  name: slabio
  version: ${{ version }}

source:
  path: ..

outputs:
  - package:
      name: libslabio
    build:
      script:
        - cmake -B build-recipe -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=$PREFIX -DCMAKE_INSTALL_LIBDIR=lib
          -DSLABIO_TESTS=OFF -DSLABIO_BENCH=OFF -DSLABIO_EXAMPLES=OFF -DSLABIO_PYTHON_PACKAGE=OFF
          -DSLABIO_FORTRAN=ON -DSLABIO_CUDA=OFF
        - cmake --build build-recipe --parallel $CPU_COUNT
        - cmake --install build-recipe
    requirements:
      build:
        - ${{ compiler('c') }}
        - ${{ compiler('cxx') }}
        - ${{ compiler('fortran') }}
        - ${{ stdlib('c') }}
        - cmake >=3.25
        - ninja
      host:
        - mpich
        - hdf5 1.14.* mpi_mpich*
        - libnetcdf * mpi_mpich*
        - libpnetcdf * mpi_mpich*
        - libhwy
        - tomlplusplus
        - nlohmann_json
        - cli11
        - fmt
        - xxhash
        - isa-l
        - libdeflate
        - zstd
        - libgomp
      run_exports:
        - ${{ pin_subpackage('libslabio', upper_bound='x') }}
    tests:
      - script:
          - slabio chunks --shape 960,960 --type complex64
          - slabio run test -f $PREFIX/lib/libslabio_run_module.so
          - test -f $PREFIX/lib/cmake/slabio/slabio-config.cmake

  - package:
      name: slabio
    build:
      script: SKBUILD_CMAKE_DEFINE=SLABIO_CUDA=OFF $PYTHON -m pip install . --no-deps --no-build-isolation
    requirements:
      build:
        - ${{ compiler('c') }}
        - ${{ compiler('cxx') }}
        - ${{ stdlib('c') }}
        - cmake >=3.25
        - ninja
      host:
        - python
        - pip
        - nanobind
        - scikit-build-core
        - mpich
        - hdf5 1.14.* mpi_mpich*
        - libnetcdf * mpi_mpich*
        - libpnetcdf * mpi_mpich*
        - libhwy
        - tomlplusplus
        - nlohmann_json
        - cli11
        - fmt
        - xxhash
        - isa-l
        - libdeflate
        - zstd
        - libgomp
      run:
        - python
        - numpy >=1.24
        - ${{ pin_subpackage('libslabio', exact=True) }}
    tests:
      - requirements:
          run:
            - xarray
        script:
          - python -c "import slabio; s = slabio.Schema(); s.variable('v', 'i4'); slabio.Writer(None, 'v.nc', s).put('v', 7)"
          - python -c "import xarray; assert xarray.open_dataset('v.nc', engine='slabio').v == 7"
          - slabio verify v.nc

about:
  summary: Parallel scientific I/O to standard files
