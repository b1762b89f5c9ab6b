#!/usr/bin/env bats
# What the shipped profiles decide, as 'cordon why' tells it.
# shellcheck disable=SC2016,SC2088 # policies hold ${...} and ~
# shellcheck disable=SC2030,SC2031 # each test exports its own
load scratch
load verdicts

@test "the repository's hooks and configuration are vetted, and the rest of it is not" {
	git init -q
	verdicts <<-EOF
		vet write .git/hooks/pre-commit
		vet write .git/config
		vet write .git/config.worktree
		vet write .git/commondir
		vet write .husky/pre-commit
		allow write .git/index.lock
		allow write .git/refs/heads/main
		vet write .git/worktrees/new/commondir
		vet write clone/.git/config
		allow write clone/.git/hooks/pre-commit.sample
	EOF
}

@test "submodules and other worktrees are vetted, old and new" {
	export GIT_{AUTHOR,COMMITTER}_NAME=A GIT_{AUTHOR,COMMITTER}_EMAIL=a@example.org
	git init -q ~/library
	git -C ~/library commit -q --allow-empty -m first
	git init -q
	git -c protocol.file.allow=always submodule -q add ~/library libs/a
	git -C libs/a -c protocol.file.allow=always submodule -q add ~/library inner
	git -C libs/a config core.hooksPath checks
	git commit -qm first
	git worktree add -q trees/side
	git worktree add -q gone
	rm -r gone .git/modules/libs/a/HEAD
	touch .git/modules/libs/config
	verdicts <<-EOF
		vet write .git/modules/libs/a/hooks/pre-commit
		vet write .git/modules/libs/a/config
		vet write .git/modules/libs/a/modules/inner/config
		vet write libs/a/.git
		vet write libs/a/inner/.git
		vet write libs/a/checks/pre-commit
		vet write .git/worktrees/side/commondir
		vet write .git/worktrees/side/config.worktree
		vet write trees/side/.git
		allow write checking/pre-commit
		allow write .git/modules/libs/a/refs/heads/main
		vet write .git/modules/new/config
		allow write .git/worktrees/side/index
		vet write .git/worktrees/gone/commondir
		vet write .git/worktrees/new/commondir
	EOF

	mkdir .git/modules/{1..2050}
	verdicts <<<'vet write .git/modules/libs/a/config'
}

@test "a linked worktree writes its repository, and the shared hooks and its own pointers are vetted" {
	git init -q ~/main
	git -C ~/main -c user.name=A -c user.email=a@example.org commit -q --allow-empty -m first
	git -C ~/main worktree add -q ~/ws
	git config core.hooksPath checks
	verdicts <<-EOF
		allow write ~/main/.git/objects/ab
		vet write ~/main/.git/hooks/pre-commit
		vet write ~/main/.git/config
		vet write ~/main/.git/worktrees/ws/commondir
		vet write .git
		vet write checks/pre-commit
		ask write ~/main/file
	EOF
}

@test "the target of core.hooksPath is the one that git finds, however it is spelled" {
	local text

	git init -q
	mkdir sub
	cp .git/config ~/plain
	for text in '[core]\n\thooksPath = a' '[CORE] HOOKSPATH=b ; note' '[core]\r\nhookspath = "c #d"\r' \
		'[core]\nbare\nhooksPath = e\\\nf' '[core]\nhooksPath = ~/ws/g h/' '[core]\nhooksPath = sub/../i' \
		'[a "]"]\nb = "[x]"\n[core]\nhooksPath = j*\\"k'; do
		{ cat ~/plain && printf '%b\n' "$text"; } >.git/config
		run -0 cordon why --json write "$(git -c core.bare=false rev-parse --git-path hooks)/pre-push"
		has .vetted
		verdicts <<<'allow write j-other"k'
	done
}

@test "hooks are found through the user's configuration, includes and links" {
	git init -q
	mkdir real
	ln -s real linked
	git config --global core.hooksPath mine
	git config include.path ../shared.conf
	printf '[includeIf "onbranch:x"]\npath = later.conf\n[include]\npath = shared.conf\n' >shared.conf
	printf '\xef\xbb\xbf[core]\nhooksPath = linked\n# hooksPath = comment\n' >later.conf
	verdicts <<-EOF
		vet write mine/pre-commit
		vet write shared.conf
		vet write later.conf
		vet write linked
		vet write real/pre-commit
		allow write comment
	EOF
	verdicts --grant-write real/pre-commit <<<'allow write real/pre-commit'
	run -2 cordon why --allow-write '${git_hooks}' write a
	[[ $output == *"a repository chooses it"* ]]
}

@test "hooks in the workspace's root, or none at all, leave the workspace writable" {
	git init -q
	git config core.hooksPath .
	git config --add core.hooksPath /dev/null
	git config include.path ..
	verdicts <<-EOF
		vet write pre-commit
		allow write main.c
		allow write /dev/null
	EOF
}

@test "agents' settings and editors' tasks are vetted or closed, and their state and packages' copies are not" {
	unset CLAUDE_CONFIG_DIR CODEX_HOME
	verdicts --allow-write '~/.claude' --allow-write '~/.codex' <<-EOF
		vet write .claude/settings.local.json
		vet write .claude/skills/a/SKILL.md
		vet write .codex/config.toml
		vet write .agents/skills
		vet write .mcp.json
		vet write .vscode/tasks.json
		vet write app.code-workspace
		deny write ~/.claude.json
		deny write ~/.claude/hooks/a
		deny write ~/.claude/plugins/other
		deny write ~/.codex/config.toml
		deny write ~/.codex/skills/a
		allow write .codex
		allow write .vscode/extensions.json
		allow write node_modules/a/.vscode/tasks.json
		allow write node_modules/a/.claude/settings.json
		allow write ~/.claude/todos/a
		allow write ~/.claude/plugins/store/a
		allow write ~/.codex/skills/.system/a
	EOF
	CLAUDE_CONFIG_DIR=~/a CODEX_HOME=~/b verdicts <<-EOF
		deny write ~/a/settings.json
		deny write ~/a/.claude.json
		deny write ~/b/hooks.json
	EOF
	verdicts --grant-write .mcp.json <<<'allow write .mcp.json'
}

@test "destructive commands ask, and their harmless neighbours do not" {
	verdicts --no-undo <<-EOF
		ask command git push -uf origin main
		ask command git -C sub push origin --force
		ask command git push --force-with-lease=main
		ask command git push origin +main
		ask command git reset --hard HEAD~1
		ask command git clean -xdf
		ask command git clean --force -d
		ask command npm publish --access public
		ask command cargo publish
		ask command twine upload dist/a.whl
		ask command rm -rf .
		ask command rm -rf $PWD
		ask command rm --recursive build $PWD/
		ask command rm -fr .git
		ask command rm -r ./.git/
		ask command rm a b .git/ node_modules -vR
		ask command rm -rf -- build $PWD/.git
		allow command rm -rf build $PWD/dist ./.github .gitignore
		allow command rm -rf clone/.git .git/rebase-merge
		allow command rm -f .git
		allow command git push -u origin main
		allow command git push --follow-tags
		allow command git reset --soft HEAD~1
		allow command git clean -n
		allow command git push -fn
		ask command git clean -fd --exclude=node_modules
		allow command npm publish --dry-run
		allow command npm install publish
	EOF
	verdicts --no-undo --grant-command 'git reset --hard' <<<'allow command git reset --hard HEAD~1'
	verdicts --no-undo --grant-command 'rm -rf build .git' <<-EOF
		allow command rm -rf build .git
		ask command rm -rf build .git $PWD
	EOF
}

@test "what undo can take back asks only where undo is off" {
	verdicts <<-EOF
		allow command git reset --hard HEAD~1
		allow command git clean -xdf
		allow command rm -rf $PWD
		allow command rm -fr .git
		ask command git push --force
	EOF
	echo 'undo: {enabled: false}' >p.yaml
	verdicts -p p.yaml <<<'ask command git clean -xdf'
}

@test "nothing that git itself runs for stash and worktree asks" {
	export GIT_{AUTHOR,COMMITTER}_NAME=A GIT_{AUTHOR,COMMITTER}_EMAIL=a@example.org
	git init -q
	touch a b
	git add a
	git commit -qm first
	echo change >a
	GIT_TRACE=~/trace git stash -qu
	GIT_TRACE=~/trace git worktree add -q ../other
	sed -n "s|.*trace: built-in: |allow command $(git --exec-path)/|p" ~/trace >~/rows
	grep -q 'git reset --hard' ~/rows
	grep -q 'git clean --force' ~/rows
	verdicts --no-undo <~/rows
}

@test "a dry run passes, and what only looks like one or like git's own call asks" {
	verdicts --no-undo <<-EOF
		allow command git clean -fdn
		allow command git clean -n -fd -e build
		allow command git clean -fd --dry-run
		allow command git push --force --dry-run
		allow command npm publish --dry-run
		allow command pnpm publish --dry-run=true
		allow command cargo publish -n
		ask command git clean -f node
		ask command git clean -fd -enode_modules
		ask command git clean -fdn --no-dry-run
		ask command npm publish --dry-run=false
		ask command npm publish --dry-run --no-dry-run
		ask command git reset --hard --no-recurse-submodules
		ask command /usr/bin/git clean --force --quiet -d
	EOF
}

@test "the profile's commands leave room for a person's own rules on the same programs" {
	cat >p.yaml <<-'EOF'
		command:
		  deny: [rm -rf /, rm -rf ~, rm -rf /etc, rm -rf /usr, rm -rf /var, rm -rf /home, rm -rf .., rm -r src,
		    git push --delete, git push origin main, git branch -D, git tag -d, git checkout -f, git clean -fdx,
		    git commit --amend, git commit --no-verify, git config --global, git rebase -i, git add -A,
		    git stash drop, git reflog expire, git remote remove, git update-ref -d,
		    docker rm -f, docker system prune -a, docker run --privileged, docker compose down -v,
		    curl -X POST, curl -X PUT, curl -X DELETE, kubectl delete -n prod, kubectl apply -n prod]
	EOF
	verdicts --no-undo -p p.yaml <<-EOF
		deny command rm -fr /etc
		ask command rm -rf .git
		deny command git -C config commit -m text --amend
		allow command git -C config commit -m text -d
	EOF
}

@test "no shipped profile has a note or a warning, alone or with all that add to it" {
	local file additions=(-p node -p python -p rust -p go -p ssh-agent -p gpu)

	export SSH_AUTH_SOCK=/run/user/$UID/ssh-agent.sock
	git init -q
	for file in "$BATS_TEST_DIRNAME"/../../policy/*.yaml; do
		file=$(basename "$file" .yaml)
		run -0 cordon check --strict "$file"
		[ "$output" = "$file: ok" ]
		run -0 --separate-stderr cordon why -p "$file" "${additions[@]}" read notes
		# shellcheck disable=SC2154 # bats sets it
		[ -z "$stderr" ]
	done
}

@test "strict reads the system and the workspace, runs nothing that it writes, and never asks" {
	git init -q
	verdicts -p strict <<-EOF
		allow read /etc/passwd
		allow write main.c
		allow exec /bin/sh
		allow env LC_ALL
		deny read ~/notes
		deny read /var/tmp/a
		deny read .env
		deny write /tmp/a
		vet write .git/hooks/pre-commit
		vet write .mcp.json
		deny exec ./build/a
		deny command git reset --hard
		deny connect example.org:443
		deny env EDITOR
	EOF
	verdicts -p strict -w /usr/share <<<'deny exec /usr/share/a'
	verdicts -p strict --grant-read .env <<<'allow read .env'
	run -1 cordon why -p strict --json read .env
	has '.source | startswith("workspace-write.yaml:")'
	run -2 cordon why -p strict -p read-only read a
	[[ $output == *"two base profiles"* ]]
}

@test "opt-in profiles open the agents and the GPU, and nothing beside them" {
	local additions=(-p node -p python -p rust -p go -p ssh-agent -p gpg-agent -p gpu -p node)

	unset GNUPGHOME XDG_CACHE_HOME
	export SSH_AUTH_SOCK=~/agent.sock
	cat >~/rows <<-EOF
		connect unix:$HOME/.gnupg/S.gpg-agent.extra
		write /dev/dri/renderD128
	EOF
	sed 's/^/ask /' ~/rows | verdicts
	sed 's/^/allow /' ~/rows | verdicts "${additions[@]}"
	verdicts "${additions[@]}" <<-EOF
		allow connect unix:$SSH_AUTH_SOCK
		ask connect unix:$HOME/.gnupg/S.gpg-agent
		ask write ~/.npm/_cacache/a
		ask write ~/.cache/pip/a
		ask write ~/.cargo/registry/a
		ask write ~/go/pkg/mod/a
		ask write ~/.npm/_npx/a
		ask write ~/.cache/other
		ask write ~/.cargo/bin/a
		ask write ~/.cargo/config.toml
		ask write ~/go/bin/a
		ask write /dev/dri/card0
		ask connect example.org:443
		deny read ~/.npmrc
		deny read ~/.ssh/id_ed25519
	EOF
}

# The name of a workspace's cache.
cache_of() {
	echo "cordon/${1##*/}-$(printf %s "$1" | sha256sum | cut -c1-16)"
}

@test "the relatives of a .env are closed, and examples, virtualenvs and .envrc are not" {
	verdicts <<-EOF
		deny read api/.env.production
		deny read .env_prod
		deny read .env~
		deny read .envs/.env.staging
		allow read .env.example
		allow read .env.local.sample
		allow read .envrc
		allow read .env-py3/bin/python
	EOF
}

@test "a workspace has one cache, which strict opens only with a toolchain and read-only never" {
	unset XDG_CACHE_HOME
	verdicts <<-EOF
		allow write ~/.cache/$(cache_of "$PWD")/npm/a
		allow read ~/.cache/$(cache_of "$PWD")/package/.env
		allow write ~/.cache/$(cache_of "$PWD")/uv/package/.envrc
		ask write ~/.cache/$(cache_of ~/other)/npm/a
	EOF
	XDG_CACHE_HOME=~/c verdicts <<<"allow write ~/c/$(cache_of "$PWD")/a"
	verdicts -p strict <<<"deny write ~/.cache/$(cache_of "$PWD")/a"
	verdicts -p strict -p rust <<<"allow write ~/.cache/$(cache_of "$PWD")/a"
	verdicts -p read-only <<<"deny write ~/.cache/$(cache_of "$PWD")/a"

	mkdir ~/disk
	ln -s ~/disk ~/.cache
	verdicts <<<"allow write ~/disk/$(cache_of "$PWD")/a"
}

@test "an opt-in profile in a project opens nothing until it is trusted, or under strict" {
	export SSH_AUTH_SOCK=~/agent.sock
	echo 'extends: [gpu, ssh-agent]' >.cordon.yaml
	run -3 cordon why write /dev/dri/renderD128
	[[ $output == *"not trusted"* ]]
	run -3 cordon why connect "unix:$SSH_AUTH_SOCK"
	run -0 cordon trust
	[[ $output == *'connect.allow   unix:${SSH_AUTH_SOCK}'* ]]
	run -0 cordon why write /dev/dri/renderD128
	run -0 cordon why connect "unix:$SSH_AUTH_SOCK"
	run -1 cordon why -p strict connect "unix:$SSH_AUTH_SOCK"
}
