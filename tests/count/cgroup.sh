# shellcheck shell=bash
# Cgroups of a test's own.

# shellcheck source=tests/count/common.sh
. "$SRCDIR/tests/count/common.sh"

# make_cgroups NAME...: below $top, which is $base under $hierarchy. All go when the test ends.
make_cgroups() {
	local name

	need_cpus
	hierarchy=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/self/mounts)
	grep -qE '^[^ ]+ [^ ]+ cgroup .*perf_event' /proc/self/mounts && skip "perf_event is in cgroup v1"
	[ -n "$hierarchy" ] || skip "cgroup v2 is not mounted"
	top=$(mktemp -d "$hierarchy/opev-test-XXXXXX") || skip "cgroups cannot be made"
	trap remove_cgroups EXIT
	chmod a+rx "$top"
	# shellcheck disable=SC2034 # read by the tests
	base=${top#"$hierarchy"/}
	for name; do
		mkdir "$top/$name"
	done
	within . true || skip "processes cannot be moved to a cgroup"
}

remove_cgroups() {
	local job

	for job in $(jobs -p); do
		kill "$job" 2>/dev/null || true
	done
	wait || true
	eventually find "$top" -depth -type d -delete
}

# As a command's first words, these run the rest in the cgroup whose folder comes next.
# shellcheck disable=SC2016 # for the inner shell
enter=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"')

# within NAME COMMAND...
within() { "${enter[@]}" "$top/$1" "${@:2}"; }
