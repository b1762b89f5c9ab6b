# shellcheck shell=bash
# What another user's load does to a listing, a launch and an ask. Each baseline keeps the CPU as
# busy as its load does, and gives cordond no work.

FLOOD=(bench deny '/var/log/#######' 9999999 1000000000)

# latencies NAME
latencies() {
	local total=0

	cost "ps.$1" 20 cordon ps
	cost "start.$1" 20 "${CORDON[@]}" /bin/true
	for _ in 1 2 3 4 5; do
		total=$((total + $(ask_latency)))
	done
	figure "ask.$1.elapsed" $((total / 5))
}

# beside NAME CMD...
beside() {
	local load

	"${@:2}" &>/dev/null &
	load=$!
	sleep 3
	latencies "$1"
	kill "$load"
	wait "$load" || true
}

as_bob() {
	exec setpriv --reuid bob --regid bob --clear-groups env HOME=/home/bob "$@"
}

# churn [WRAPPER...]
churn() {
	exec "$@" sh -c 'while :; do
		mount -t tmpfs tmpfs /var/tmp/many/churn; sleep 0.06; umount /var/tmp/many/churn; sleep 0.06; done'
}

measure_load() {
	local i

	beside busy as_bob "${FLOOD[@]}"
	beside flood as_bob cordon run -q --ask never -w /home/bob -- "${FLOOD[@]}"
	mkdir /var/tmp/many
	mount -t tmpfs tmpfs /var/tmp/many
	mkdir /var/tmp/many/{churn,{1..500}}
	for i in {1..500}; do
		mount -t tmpfs tmpfs "/var/tmp/many/$i"
	done
	beside unseen churn unshare -m
	beside churn churn
	umount --lazy /var/tmp/many
}
