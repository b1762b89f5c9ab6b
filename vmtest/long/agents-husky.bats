# The real husky, whose own files the default profile knows.
# vmtest: append=agents=1
load ../lib/common
load ../lib/confine
load ../lib/ask
load ../lib/vetting

@test "a first husky in a clone takes one key, and its hooks then run" {
	mkdir -p /mnt/husky
	mount -t 9p -o ro,trans=virtio,version=9p2000.L agents /mnt/husky
	user_sh 'mkdir .husky; echo "touch ~/checked" >.husky/pre-commit; git add .; git commit -qm husky'
	spawn alice cordon run --ask wait --name husky -- node /mnt/husky/node_modules/husky/bin.js >"$HOME/said" 2>&1
	WAIT_TIMEOUT=300 await_request
	[[ $(jq -r '.change[0]' <<<"$REQUESTS") == 'set core.hookspath = .husky/_' ]]
	as_user cordon approve "$ID"
	finish $!
	umount /mnt/husky
	same '' "$(without_changes <"$HOME/said")"
	same approved "$(outcomes husky | cut -d ' ' -f 1)"
	as_user git commit -q --allow-empty -m again
	[[ -e $HOME/checked ]]
}
