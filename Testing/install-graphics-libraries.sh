#!/bin/sh
# Installs what the Slicer tests need to draw with no display. Does nothing where the packages
# are present already, or on a system without apt.
set -eu

command -v apt-get >/dev/null 2>&1 || exit 0

missing=""
for package in libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri libopengl0 libglib2.0-0 libdbus-1-3 \
    libxkbcommon0 libfontconfig1 fonts-dejavu-core; do
    # Newer releases renamed some libraries with a "t64" suffix.
    dpkg-query -W -f '${Status}\n' "$package" "${package}t64" 2>/dev/null |
        grep -q 'install ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=""
[ "$(id -u)" -eq 0 ] || as_root="sudo"
echo "Installing for the Slicer tests:$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
