#!/usr/bin/env bash
# Unpacks Debian's current kernel, its headers and busybox into the user's cache, for
# the guest. It installs nothing, and does nothing if that kernel is already there.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/heddle/kernel
dependencies() { apt-cache depends "$1" | sed -n 's/^ *Depends: //p'; }

version=$(dependencies linux-image-amd64 | sed -n 's/^linux-image-//p')
if [[ -z $version ]]; then
  echo "apt knows no linux-image-amd64: this needs Debian on x86-64, after apt-get update" >&2
  exit 1
fi
if [[ -f $cache/version && $(<"$cache/version") == "$version" ]]; then
  exit 0
fi

unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT
rm -rf "$cache"
mkdir -p "$cache"/root/{bin,modules}

unpack_packages() {
  local build package
  mapfile -t build < <(dependencies "linux-headers-$version" | grep -E '^linux-(headers|kbuild)-')
  (cd "$unpacked" && apt-get download -qq busybox-static "linux-image-$version" "linux-headers-$version" "${build[@]}")
  for package in "$unpacked"/*.deb; do
    case ${package##*/} in
    linux-headers-* | linux-kbuild-*) dpkg-deb -x "$package" "$cache" ;;
    *) dpkg-deb -x "$package" "$unpacked" ;;
    esac
  done
  cp "$(find "$unpacked" -type f -path '*/bin/busybox')" "$cache/root/bin/"
  ln -s "usr/src/linux-headers-$version" "$cache/headers"
  # The headers expect to be installed.
  sed -i "s#\([ =]\)/usr/src/#\1$cache/usr/src/#" "$cache/headers/Makefile"
}

# add_module copies a module after those that it needs, and lists them in that order.
add_module() {
  local copy=$cache/root/modules/$1.ko needed
  [[ -e $copy ]] && return
  xz -dcf "$(find "$unpacked" -name "${1//_/[-_]}.ko*" -print -quit)" >"$copy"
  for needed in $(tr '\0' '\n' <"$copy" | sed -n 's/^depends=//p' | tr ',-' ' _'); do
    add_module "$needed"
  done
  echo "$1" >>"$cache/root/modules/order"
}

# unpack_kernel spares the emulated processor the decompression. The offsets are
# those of the x86 boot protocol, and the payload's last four bytes are its size.
unpack_kernel() {
  local image=$unpacked/boot/vmlinuz-$version sectors offset length
  sectors=$(od -An -tu1 -j$((0x1f1)) -N1 "$image")
  read -r offset length < <(od -An -tu4 -j$((0x248)) -N8 "$image")
  dd if="$image" iflag=skip_bytes,count_bytes skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4)) bs=1M status=none |
    zstd -dq -o "$cache/vmlinux" # which reads xz too
}

unpack_packages
add_module ib_umad
add_module ib_ipoib
unpack_kernel
echo "$version" >"$cache/version"
