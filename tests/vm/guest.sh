#!/bin/bash
# SPDX-License-Identifier: MIT
#
# guest.sh BUILD DIRECTORY VERSION PROGRAM...: inside the guest, install the module that DKMS built
# in DIRECTORY, test it, and remove it again. Prints TAP, in which a skipped case is a failure.

set -uo pipefail
[ -e /run/guest-command ] || { echo "guest.sh runs only in the guest of boot.sh" >&2 && exit 2; }

build=$1 directory=$2 module=mica/$3
shift 3
mica=$build/bin/mica
dkms=(dkms --dkmstree "$directory/dkms" --sourcetree "$directory/source/usr/src")
log=$TMPDIR/log
program_timeout_s=900
cases=0 failures=0

export MICA_BUILD=$build MICA_DEVICE=drm MICA_ISA=sse4 CMOCKA_MESSAGE_OUTPUT=TAP
export XDG_CACHE_HOME=$HOME/cache

report() {
	cases=$((cases + 1))
	if [ "$1" = 0 ]; then
		echo "ok $cases $2"
	else
		failures=$((failures + 1))
		echo "not ok $cases $2"
	fi
}

# Run the command $2... as one case, or as those that it prints in TAP.
check() {
	local name=$1 started=$SECONDS failures_before=$failures counted=0 planned=0 status line
	shift
	"$@" >"$log" 2>&1
	status=$?
	while read -r line; do
		case $line in
		1..*) line=${line#1..} && planned=$((planned + ${line%% *})) && continue ;;
		ok*"# "[Ss][Kk][Ii][Pp]* | "not ok"*) report 1 "$name: ${line#*ok * }" ;;
		*) report 0 "$name: ${line#*ok * }" ;;
		esac
		counted=$((counted + 1))
	done < <(grep -E '^((not )?ok [0-9]+|1\.\.[0-9]+)' "$log")

	if [ "$counted" -lt "$planned" ]; then
		report 1 "$name stopped after $counted of $planned cases"
	elif [ "$counted" = 0 ] || { [ "$status" != 0 ] && [ "$failures" = "$failures_before" ]; }; then
		report "$status" "$name"
	fi
	if [ "$failures" != "$failures_before" ]; then
		echo "# exit status $status"
		grep -Ev '^ok |^# +(RUN|OK) ' "$log" | tail -n 100 | sed 's/^/#   /'
	fi
	grep '^# note: ' "$log"
	echo "# $name: $((SECONDS - started)) s"
}

run() {
	timeout -k 5 "$program_timeout_s" "$mica" run "$@"
}

# Run $2... as nobody, with the setpriv option $1 for its groups, and with a cold cache.
run_as_nobody() {
	local groups=$1
	shift
	XDG_CACHE_HOME=$TMPDIR/nobody setpriv --reuid=65534 --regid=65534 "$groups" \
		timeout "$program_timeout_s" /run/build/bin/mica run "$@"
}

# Succeed if the command $2... prints a line that matches $1.
prints() {
	local pattern=$1 output
	shift
	output=$("$@" 2>&1)
	echo "$output"
	grep -Eq "$pattern" <<<"$output"
}

load() {
	cp "$directory"/source/etc/udev/rules.d/* /etc/udev/rules.d &&
		/lib/systemd/systemd-udevd --daemon &&
		modprobe mica &&
		udevadm wait --timeout="$program_timeout_s" /dev/dri/mica &&
		udevadm control --exit &&
		[ "$(stat -L -c %G:%a /dev/dri/mica)" = render:660 ] &&
		modprobe vgem
}

clinfo_is_clean() {
	local output
	output=$(run clinfo) && echo "$output" && grep -Eq 'Number of devices +1' <<<"$output" &&
		! grep -E ': error -?[0-9]+>' <<<"$output"
}

clblast_passes() {
	prints ' [1-9][0-9]* test\(s\) passed' run clblast_test_xaxpy >"$TMPDIR/clblast" &&
		! grep -E ' [1-9][0-9]* test\(s\) failed' "$TMPDIR/clblast"
}

# io_uring lets go of a dead process's files a moment after its exit.
unload() {
	for _ in {1..50}; do
		modprobe -r mica && [ ! -e /sys/module/mica ] && return
		sleep 0.1
	done
	return 1
}

uninstall() {
	"${dkms[@]}" remove "$module" --all && ! modprobe mica
}

# An object counts as leaked once two scans have missed it and it is 5 seconds old.
nothing_leaked() {
	local kmemleak=/sys/kernel/debug/kmemleak
	echo scan >$kmemleak && sleep 6 && echo scan >$kmemleak && ! grep . $kmemleak
}

# Only the taints of an out-of-tree module (O) with an unknown key (E). Lockdep stops if it trips.
kernel_is_sound() {
	(($(</proc/sys/kernel/tainted) & ~(1 << 12 | 1 << 13))) && return 1
	[ ! -e /proc/lockdep_stats ] || grep -Eq 'debug_locks: +1' /proc/lockdep_stats
}

echo "# Linux $(uname -r)"
mkdir /run/build && mount --bind "$build" /run/build
tar -xf "$build/vm/cache.tar" --no-same-owner -C "$HOME"

check "the drm device says that it needs the module" prints "module.*not loaded" run clinfo
check "dkms install" "${dkms[@]}" install "$module"
check "modprobe, and udev gives the render group the node" load
for program in "$@"; do
	check "${program##*/}" run "$program"
done
check "clinfo" clinfo_is_clean
check "clblast_test_xaxpy" clblast_passes
check "as a user in the render group" run_as_nobody --groups=render /run/build/vm/launch '*result'
check "another user is told why not" prints "Permission denied" run_as_nobody --clear-groups clinfo
check "the module unloads" unload
check "dkms remove" uninstall
[ ! -e /sys/kernel/debug/kmemleak ] || check "kmemleak finds nothing" nothing_leaked
check "the kernel is sound" kernel_is_sound
echo "1..$cases"
[ "$failures" = 0 ]
