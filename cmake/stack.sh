# shellcheck shell=bash disable=SC2154,SC2034  # root and stack belong to the script that reads this
# Finds or installs the dependencies, for ./run and .ci/stacks. use_a_stack sets $stack and the environment.

cache=${SLABIO_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/slabio}

say() { echo "${0##*/}: $*" >&2; }
die() { say "$@"; exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || { echo "$output" >&2; return 1; }
}

debian_packages=(
    g++ gfortran ccache cmake ninja-build pkg-config git
    libopenmpi-dev openmpi-bin libhdf5-openmpi-dev libnetcdf-mpi-dev libpnetcdf-dev netcdf-bin libnetcdff-dev
    libhwy-dev libtomlplusplus-dev nlohmann-json3-dev libcli11-dev libfmt-dev libxxhash-dev
    libdeflate-dev libisal-dev libzstd-dev libgtest-dev libgmock-dev librapidcheck-dev
    python3-netcdf4 python3-h5py python3-xarray python3-pytest nco cdo hdf5-tools
)

conda_tool() {
    local tool
    for tool in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
        if [[ -n $tool ]] && has "$tool"; then
            echo "$tool"
            return
        fi
    done
    return 1
}

# Prints the prefix of the conda environment that a file describes, which it installs if it is not there.
conda_environment() {
    local file=$1 prefix tool
    [[ -r $file ]] || die "cannot read $file"
    prefix=$cache/env-$(cksum <"$file" | cut -d' ' -f1)
    mkdir -p "$cache" || die "cannot write to $cache; set SLABIO_CACHE_DIR"
    (
        if has flock; then flock 9; fi
        [[ ! -f $prefix/complete ]] || exit 0
        tool=$(conda_tool) || die "there is no micromamba, mamba or conda to install $file with"
        say "installing $file into $prefix with $tool; this happens once"
        rm -rf "$prefix"
        CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true quietly "$tool" env create --quiet --prefix "$prefix" --file "$file" ||
            die "$tool could not install $file; is conda-forge reachable?"
        touch "$prefix/complete"
    ) 9>"$cache/lock" && echo "$prefix"
}

use_conda() {
    local prefix
    prefix=$(conda_environment "${SLABIO_ENVIRONMENT:-$root/environment.yml}")
    (
        if has flock; then flock 9; fi
        if ! has "${CXX:-c++}" && [[ ! -x $prefix/bin/c++ ]]; then
            say "there is no C++ compiler, so adding one to $prefix"
            quietly "$(conda_tool)" install --yes --quiet --prefix "$prefix" --override-channels -c conda-forge \
                c-compiler cxx-compiler || die "no C++ compiler: install GCC 12 or Clang 14, or a later one"
        fi
        if ! has "${FC:-gfortran}" && [[ ! -x $prefix/bin/gfortran ]]; then
            say "there is no Fortran compiler, so adding one to $prefix"
            quietly "$(conda_tool)" install --yes --quiet --prefix "$prefix" --override-channels -c conda-forge \
                gfortran || say "that failed, so there will be no Fortran module"
        fi
    ) 9>"$cache/lock"
    stack=conda
    export CONDA_PREFIX=$prefix PATH=$prefix/bin:$PATH PYTHONNOUSERSITE=1
    export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$prefix
    export PKG_CONFIG_PATH=${PKG_CONFIG_PATH:+$PKG_CONFIG_PATH:}$prefix/lib/pkgconfig
    # MPI's wrappers would call the compilers that it was built with.
    export MPICH_CC=${CC:-cc} MPICH_CXX=${CXX:-c++} MPICH_FC=${FC:-gfortran}
    export OMPI_CC=$MPICH_CC OMPI_CXX=$MPICH_CXX OMPI_FC=$MPICH_FC
}

# Whether CMake finds all that the build needs. If not, $probe/log says what is missing.
system_stack_works() {
    [[ -f ${SLABIO_BUILD_DIR:-$root/build-system}/configured ]] && return
    probe=$cache/probe
    mkdir -p "$probe" || die "cannot write to $cache; set SLABIO_CACHE_DIR"
    local arguments
    read -ra arguments <<<"${SLABIO_CMAKE_ARGS:-}"
    cmake --fresh -S "$root" -B "$probe" "${arguments[@]}" >"$probe/log" 2>&1
}

install_debian_packages() {
    local missing=() package as_root=()
    for package in "${debian_packages[@]}"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        has sudo || die "ask an administrator to run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "installing Debian's packages: ${missing[*]}"
    quietly "${as_root[@]}" apt-get update || say "apt-get update failed; trying with the lists that are here"
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        "${missing[@]}" || die "apt-get could not install: ${missing[*]}"
}

# Open MPI refuses more ranks than cores, and refuses root, unless told otherwise.
permit_open_mpi() {
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    if ((EUID == 0)); then export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1; fi
}

use_a_stack() {
    local wanted=${SLABIO_STACK:-} probe
    [[ $wanted =~ ^(|conda|system|debian)$ ]] || die "SLABIO_STACK is \"$wanted\"; it can be conda, system or debian"
    permit_open_mpi
    if [[ $wanted == conda ]] || { [[ -z $wanted ]] && conda_tool >/dev/null; }; then
        use_conda
        return
    fi
    stack=system
    if [[ $wanted != debian ]] && system_stack_works; then
        return
    fi
    if [[ $wanted == system ]] || ! has apt-get; then
        [[ -z ${probe:-} ]] || tail -n 15 "$probe/log" >&2
        die "the system lacks a dependency. Install micromamba, or load modules for CMake 3.25, MPI, parallel" \
            "HDF5 and NetCDF-C, PnetCDF, and the other libraries that environment.yml lists"
    fi
    install_debian_packages
}
