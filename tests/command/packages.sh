#!/bin/sh
# SPDX-License-Identifier: MIT
# The set-up script, against stand-ins for dpkg, apt and sudo that change nothing.
. tests/tap.sh

unset LLVM_VERSION MAKEFLAGS MAKELEVEL
fakes=$(mktemp -d)
fake() {
	printf '#!/bin/sh\n%s\n' "$2" >"$fakes/$1"
	chmod +x "$fakes/$1"
}
# shellcheck disable=SC2016 # the stand-ins expand these
{
	fake dpkg-query 'printf "installed %s\n" base-files $INSTALLED; echo not-installed gcc'
	fake apt-cache 'case $1 in
		pkgnames) printf "%s\n" $OFFERED ;;
		policy) case " $OFFERED " in *" $2 "*) echo "  Candidate: 1.0" ;; esac ;;
		esac'
	fake apt-get 'echo "apt-get $*"'
	fake sudo 'echo "sudo $*"'
	fake id 'echo ${USER_ID:-0}'
}
PATH=$fakes:$PATH
export INSTALLED='' OFFERED='llvm-14-dev llvm-20-dev llvm-19-dev llvm-spirv-15'

packages() {
	sh tools/scripts/packages.sh "$@"
}

picks_the_oldest_llvm_that_will_do() {
	[ "$(packages llvm-version)" = 19 ] &&
		[ "$(OFFERED='llvm-18-dev llvm-21-dev llvm-100-dev' packages llvm-version)" = 21 ]
}

prefers_an_installed_llvm() {
	[ "$(INSTALLED='llvm-15-dev llvm-20-dev' packages llvm-version)" = 20 ]
}

picks_the_first_alternative_on_offer() {
	packages missing test | grep -w llvm-spirv-15 &&
		OFFERED="$OFFERED llvm-spirv-19" packages missing test | grep -w llvm-spirv-19
}

installs_nothing_when_nothing_is_missing() {
	[ -z "$(INSTALLED=$(packages missing build test) packages install build test)" ]
}

names_and_installs_only_what_is_missing() {
	INSTALLED=$(packages missing build | sed 's/libsleef-dev//')
	output=$(packages install build)
	echo "$output" | grep -x 'Installing: libsleef-dev' &&
		echo "$output" | grep '^apt-get .*install -y --no-install-recommends libsleef-dev$'
}

goes_through_sudo_when_not_root() {
	USER_ID=1000 packages install demo | grep '^sudo .*apt-get .*install'
}

plain_make_says_what_is_missing_and_installs_nothing() {
	output=$(make BUILD="$fakes/build" 2>&1) && return 1
	echo "$output" | grep 'needs these packages.* gcc .*llvm-19-dev' &&
		! echo "$output" | grep '^apt-get'
}

tap_case picks_the_oldest_llvm_that_will_do
tap_case prefers_an_installed_llvm
tap_case picks_the_first_alternative_on_offer
tap_case installs_nothing_when_nothing_is_missing
tap_case names_and_installs_only_what_is_missing
tap_case goes_through_sudo_when_not_root
tap_case plain_make_says_what_is_missing_and_installs_nothing
tap_end
