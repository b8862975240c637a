#!/bin/sh
# Install those of the named Debian packages that are missing. Fails, saying why, where that cannot be done.
command -v dpkg-query >/dev/null || { echo "Not a Debian or Ubuntu machine: cannot install $*" >&2; exit 1; }
missing=
for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0
echo "Installing with apt:$missing"
[ "$(id -u)" = 0 ] || root=sudo
$root apt-get update -qq
# shellcheck disable=SC2086
exec $root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
