#!/usr/bin/env bash
# pack.sh ARCHIVE.tar.xz PROGRAM...
# Packs programs with every library that they load, the C library and its loader included, and with check.sh.
# Of two libraries with one name, the earlier program's is taken.
set -euo pipefail

archive=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
top=$scratch/slabio-gpu
mkdir -p "$top"/{bin,lib,libexec}

cp "$(dirname "$0")/check.sh" "$top/check"
for program in "$@"; do
    name=$(basename "$program")
    cp -L "$program" "$top/libexec/$name"
    # Hydra looks for its proxy beside the name that it was called by.
    cat >"$top/bin/$name" <<END
#!/bin/sh
top=\${0%/*}/..
exec "\$top/lib/ld-linux-x86-64.so.2" --library-path "\$top/lib\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}" \\
    --argv0 "\$0" "\$top/libexec/$name" "\$@"
END
done
chmod +x "$top/check" "$top"/bin/*

# The driver's libcuda asks for parts of the C library that must be of the packed one's version.
libraries=$(ldd "$@")
libc=$(awk '$1 == "libc.so.6" { print $3; exit }' <<<"$libraries")
cp -L "${libc%/*}"/{ld-linux-x86-64.so.2,libdl.so.2,libm.so.6,libpthread.so.0,librt.so.1} "$top/lib"
if grep 'not found' <<<"$libraries" >&2; then exit 1; fi
awk '$2 == "=>" && !seen[$1]++ { print $1, $3 }' <<<"$libraries" | while read -r name path; do
    cp -L --remove-destination "$path" "$top/lib/$name"
done

tar -C "$scratch" --owner=0 --group=0 -c slabio-gpu | xz -2 -T0 >"$scratch/archive"
mv "$scratch/archive" "$archive"
echo "$archive: $(($(stat -c %s "$archive") / 1000000)) MB. Unpack it on a machine with a GPU, and run slabio-gpu/check."
