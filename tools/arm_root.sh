#!/bin/sh
# Unpack Debian's Python for 64-bit Arm into a folder, with the wheels that the tests need, and
# write FOLDER/python, which runs it under emulation. Nothing is installed on the machine itself.
#
# Usage: arm_root.sh FOLDER PYTHON, where PYTHON has pip, NumPy and Cython.
set -eu

for program in apt-get dpkg-deb qemu-aarch64 aarch64-linux-gnu-gcc; do
    command -v $program >/dev/null || {
        echo "$program is missing. On Debian 12 or later, or the like, run:" >&2
        echo "    apt-get install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross" >&2
        exit 1
    }
done

mkdir -p "$1/apt/lists/partial" "$1/apt/archives/partial"
folder=$(cd "$1" && pwd)

arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$folder/apt" \
        -o Dir::State::status=/dev/null -o Dir::Cache="$folder/apt" -o Debug::NoLocking=true "$@"
}

arm_apt update
arm_apt install --download-only --no-install-recommends python3 libpython3-dev libstdc++6
for package in "$folder"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$folder/root"; done
rm -r "$folder/apt"

# With -0, sys.executable is this script, so that a test's subprocesses are emulated too. On QEMU's
# default processor, NumPy's own products give NaN and false warnings.
cat >"$folder/python" <<SCRIPT
#!/bin/sh
export PYTHONHOME="$folder/root/usr" PYTHONPATH="\${PYTHONPATH:+\$PYTHONPATH:}$folder/wheels"
export CPPFLAGS="-idirafter $folder/root/usr/include"
exec qemu-aarch64 -cpu neoverse-n1 -L "$folder/root" -0 "$folder/python" "$folder/root/usr/bin/python3" "\$@"
SCRIPT
chmod +x "$folder/python"

version=$("$folder/python" -c 'import platform; print(platform.python_version())')
numpy=$("$2" -c 'import numpy; print(numpy.__version__)')
"$2" -m pip install --quiet --upgrade --no-warn-conflicts --target "$folder/wheels" \
    --only-binary=:all: --python-version "$version" \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    "numpy==$numpy" scipy pytest setuptools threadpoolctl

# Cython is slow to emulate. With the same one, and no newer .pxd files, the build takes the C that
# the machine's own build has made.
ours=$("$2" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
ln -sf "$ours/Cython" "$ours/cython.py" "$folder/wheels"
touch -t 200001010000 "$folder"/wheels/numpy/*.pxd
