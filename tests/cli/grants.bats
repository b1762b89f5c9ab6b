#!/usr/bin/env bats
# Listing and removing saved grants.
load scratch

save_some() {
	mkdir -p ~/.config/cordon
	cat >~/.config/cordon/grants.yaml <<-EOF
		version: 1
		workspaces:
		  $PWD:
		    # for the tests
		    connect:
		      - example.org:443/tcp
		    command:
		      - git push --mirror
		  /gone:
		    write:
		      - /srv/data
	EOF
}

@test "grants lists a workspace's saved grants, or everyone's" {
	run -0 cordon grants
	[[ ! $output ]]
	save_some
	run -0 cordon grants list
	[[ $output == $'connect example.org:443/tcp\ncommand \'git push --mirror\'' ]]
	run -0 cordon grants list --all --json
	[[ ${lines[2]} == '{"workspace":"/gone","class":"write","target":"/srv/data"}' ]]
}

@test "a removed grant no longer applies, and the rest of the file stays" {
	save_some
	run -0 cordon why command 'git push --mirror'
	run -0 cordon grants remove command 'git push --mirror'
	run -3 cordon why command 'git push --mirror'
	run -0 cordon why connect example.org:443
	grep -q '# for the tests' ~/.config/cordon/grants.yaml

	run -1 cordon grants remove write /srv/data
	[[ $output == *'has no saved grant write /srv/data'* ]]
	run -0 cordon grants remove -w /gone write /srv/data
	run -0 cordon grants list --all
	[[ $output == "$PWD: connect example.org:443/tcp" ]]
}

@test "grants refuses bad usage and a broken file, which it leaves alone" {
	run -2 cordon grants day read x
	run -2 cordon grants remove read
	run -2 cordon grants remove raed x
	run -1 cordon grants list -w absent
	save_some
	echo '  [' >>~/.config/cordon/grants.yaml
	cp ~/.config/cordon/grants.yaml before
	run -1 cordon grants list
	[[ $output == *grants.yaml:* ]]
	run -1 cordon grants remove connect example.org:443/tcp
	cmp before ~/.config/cordon/grants.yaml
}
