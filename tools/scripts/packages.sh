#!/bin/sh
# SPDX-License-Identifier: MIT
# Find and install the packages of tools/packages.txt.
#
#	packages.sh llvm-version	print the LLVM version to build with
#	packages.sh missing PURPOSE...	print the packages that are not installed
#	packages.sh install PURPOSE...	name those, then install them
set -eu

OLDEST_LLVM=19
list=$(dirname "$0")/../packages.txt

# Of the llvm-N-dev names on standard input, the oldest version that will do: it is the nearest
# to the one that mica is tested with.
oldest_usable_llvm() {
	sed -n 's/^llvm-\([0-9][0-9]*\)-dev$/\1/p' | sort -n |
		awk -v oldest=$OLDEST_LLVM '$1 >= oldest { print; exit }'
}

installed_packages() {
	dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p'
}

llvm_version() {
	version=${LLVM_VERSION:-}
	if command -v dpkg-query >/dev/null; then
		[ -n "$version" ] || version=$(installed_packages | oldest_usable_llvm)
		[ -n "$version" ] || version=$(apt-cache pkgnames llvm- | oldest_usable_llvm)
	fi
	echo "${version:-$OLDEST_LLVM}"
}

# One entry to a line, with its alternatives still joined by |.
missing_entries() {
	installed_packages | awk -v purposes=" $* " -v llvm="$(llvm_version)" '
		FILENAME == "-" { installed[$1]; next }
		index(purposes, " " $1 " ") {
			gsub(/@LLVM@/, llvm)
			for (i = 2; i <= NF; i++) {
				found = seen[$i]++
				for (n = split($i, names, "|"); n; n--)
					found += names[n] in installed
				if (!found)
					print $i
			}
		}' - "$list"
}

first_on_offer() {
	for name in $(echo "$1" | tr '|' ' '); do
		if LC_ALL=C apt-cache policy "$name" | grep -q 'Candidate: [0-9]'; then
			break
		fi
	done
	echo "$name"
}

missing() {
	command -v dpkg-query >/dev/null || return 0
	missing_entries "$@" | while read -r entry; do
		case $entry in
		*'|'*) first_on_offer "$entry" ;;
		*) echo "$entry" ;;
		esac
	done | paste -s -d ' '
}

apt_get() {
	set -- env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600 "$@"
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		echo "There is no sudo here. Install those packages as root, then try again." >&2
		exit 1
	fi
}

install() {
	if ! command -v dpkg-query >/dev/null; then
		echo "This system has no dpkg: see tools/packages.txt for what to install." >&2
		return
	fi
	packages=$(missing "$@")
	[ -n "$packages" ] || return 0
	echo "Installing: $packages"
	# One unreachable third-party source is no reason to stop.
	apt_get update || true
	# Fresh lists can change the choice of versions and alternatives.
	packages=$(missing "$@")
	# shellcheck disable=SC2086 # one word for each package
	apt_get install -y --no-install-recommends $packages
}

action=${1:-}
[ $# = 0 ] || shift
case $action in
llvm-version) llvm_version ;;
missing) missing "$@" ;;
install) install "$@" ;;
*)
	echo "usage: $0 llvm-version | missing PURPOSE... | install PURPOSE..." >&2
	exit 2
	;;
esac
