# The default profile. A session reads all but secrets, writes the workspace, the workspace's cache
# and temporary space, and runs any program. Other writes, and all connections, are asks, which
# 'cordon watch' answers.
#
# A grant opens what is denied here, for example: --grant-read .env
#
# Files that would run by themselves, such as git's hooks, are vetted. Not protected is what you
# choose to run later outside a session, such as a Makefile.
version: 1

read:
  default: allow
  deny:
    - match: ~/.ssh/*
      except:
        - ~/.ssh/config
        - ~/.ssh/config.d
        - ~/.ssh/known_hosts*
        - ~/.ssh/allowed_signers
        - ~/.ssh/*.pub
      why: SSH private keys
    - match:
        - ~/.aws
        - ~/.azure
        - ~/.boto
        - ~/.kube
        - ~/.oci
        - ~/.s3cfg
        - ~/.terraform.d/credentials.tfrc.json
        - ~/.terraformrc
        - ~/.vault-token
        - ~/.config/doctl
        - ~/.config/gcloud
        - ~/.config/rclone
      why: cloud credentials
    - match:
        - ~/.cargo/credentials
        - ~/.cargo/credentials.toml
        - ~/.docker/config.json
        - ~/.gem/credentials
        - ~/.npmrc
        - ~/.pypirc
        - ~/.cache/huggingface/stored_tokens
        - ~/.cache/huggingface/token
        - ~/.config/containers/auth.json
        - /run/user/*/containers/auth.json
        - ${HF_HOME:-~/.cache/huggingface}/stored_tokens
        - ${HF_HOME:-~/.cache/huggingface}/token
        - ${XDG_RUNTIME_DIR:-/run}/containers/auth.json
      why: package registry credentials
    - match:
        - ~/.git-credentials
        - ~/.netrc
        - ~/.config/gh/hosts.yml
        - ~/.config/git/credentials
        - ~/.config/glab-cli
        - ~/.config/hub
      why: git and forge credentials
    - match: [/var/crash, /var/lib/apport/coredump, /var/lib/systemd/coredump, /var/spool/abrt]
      why: a core dump holds whatever its program knew
    # Each agent's profile grants its own.
    - match:
        - ~/.claude/.credentials.json*
        - ~/.claude/backups
        - ~/.claude.json*
        - ~/.codex/auth.json*
        - ~/.codex/.credentials.json*
        - ~/.gemini/*-credentials.json*
        - ~/.gemini/*oauth*.json*
        - ~/.cline/data/secrets.json
        - ~/.cline/data/settings
        - ~/.copilot/config.json*
        - ~/.pi/agent/*auth.json*
        - ~/.qwen/*oauth*
        - ~/.qwen/settings.json*
        - ~/.config/anthropic/credentials
        - ~/.config/github-copilot
        - ~/.local/share/amp/secrets.json
        - ~/.local/share/opencode/*auth.json*
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/.credentials.json*
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/backups
        - ${CLAUDE_CONFIG_DIR:-~}/.claude.json*
        - ${CODEX_HOME:-~/.codex}/auth.json*
        - ${CODEX_HOME:-~/.codex}/.credentials.json*
        - ${GEMINI_CLI_HOME:-~}/.gemini/*-credentials.json*
        - ${GEMINI_CLI_HOME:-~}/.gemini/*oauth*.json*
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/locks/hub
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/secrets.json
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/settings
        - ${COPILOT_HOME:-~/.copilot}/config.json*
        - ${COPILOT_HOME:-~/.copilot}/mcp-oauth-config
        - ${COPILOT_HOME:-~/.copilot}/mcp-secrets
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/*auth.json*
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/models.json
        - ${QWEN_HOME:-~/.qwen}/*oauth*
        - ${QWEN_HOME:-~/.qwen}/settings.json*
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/*auth.json*
      why: an agent's login
    - match:
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/*settings*.json*
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/ide
        - ${CODEX_HOME:-~/.codex}/*config.toml*
        - ${CODEX_HOME:-~/.codex}/secrets
        - ${GEMINI_CLI_HOME:-~}/.gemini/settings.json*
        - ${COPILOT_HOME:-~/.copilot}/mcp-config.json*
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/mcp.json*
        - ${XDG_CONFIG_HOME:-~/.config}/opencode/config.json*
        - ${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.json*
        - ~/.opencode/opencode.json*
      why: an agent's settings can hold keys
    - match:
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/file-history
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/history.jsonl*
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/image-cache
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/paste-cache
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/projects/*
        - ${CODEX_HOME:-~/.codex}/archived_sessions
        - ${CODEX_HOME:-~/.codex}/history.jsonl*
        - ${CODEX_HOME:-~/.codex}/sessions
        - ${GEMINI_CLI_HOME:-~}/.gemini/history
        - ${GEMINI_CLI_HOME:-~}/.gemini/tmp
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/cache
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/db/sessions.db*
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/logs
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/sessions
        - ${COPILOT_HOME:-~/.copilot}/command-history-state*
        - ${COPILOT_HOME:-~/.copilot}/session-state
        - ${COPILOT_HOME:-~/.copilot}/session-store.db*
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/sessions
        - ${QWEN_HOME:-~/.qwen}/debug
        - ${QWEN_HOME:-~/.qwen}/file-history
        - ${QWEN_HOME:-~/.qwen}/projects/*
        - ${QWEN_HOME:-~/.qwen}/tmp
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/*.db*
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/snapshot
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/storage
        - ${XDG_DATA_HOME:-~/.local/share}/opencode/tool-output
        - ${XDG_STATE_HOME:-~/.local/state}/opencode/prompt-*
      why: an agent's transcripts hold whatever was pasted into them
    - match: [~/.my.cnf, ~/.mylogin.cnf, ~/.pgpass]
      why: database passwords
    - match: ~/.gnupg
      except:
        - ~/.gnupg/common.conf
        - ~/.gnupg/gpg.conf
        - ~/.gnupg/public-keys.d
        - ~/.gnupg/pubring.*
        - ~/.gnupg/trustdb.gpg
      why: private keys
    - match: ~/.config/sops/age
      why: private keys
    - match:
        - ~/.password-store
        - ~/.pki
        - ~/.config/1Password
        - ~/.config/Bitwarden
        - ~/.config/Bitwarden CLI
        - ~/.config/op
        - ~/.local/share/keyrings
        - ~/.local/share/kwalletd
      why: keyrings and password stores
    - match:
        - ~/.mozilla
        - ~/.thunderbird
        - ~/.config/BraveSoftware
        - ~/.config/chromium
        - ~/.config/google-chrome
        - ~/.config/microsoft-edge
        - ~/.config/mozilla
        - ~/.config/vivaldi
        - ~/.var/app/org.mozilla.firefox
        - ~/snap/chromium
        - ~/snap/firefox
      why: browser cookies and saved passwords
    - match:
        - ~/.bash_history*
        - ~/.histfile*
        - ~/.mysql_history
        - ~/.node_repl_history
        - ~/.psql_history
        - ~/.python_history*
        - ~/.zsh_history*
        - ~/.local/share/fish/fish_history*
      why: histories hold secrets that were typed
    # Files only, so that a virtualenv named .env works. Packages ship harmless ones.
    - match: "**/.env*"
      except:
        - "**/.env*/"
        - "**/.envrc*"
        - "**/node_modules/"
        - "**/.env*.dist"
        - "**/.env*.example*"
        - "**/.env*.sample*"
        - "**/.env*.template*"
        - ${cache}
      when: not-own
      why: a project's secrets
    - {match: "**/.env*/.env*", except: ["**/.env*/.env*/", "**/.env*/.envrc*"], when: not-own, why: a project's secrets}
  # No list can name every tool's login, but tools keep theirs private.
  ask:
    - match:
        - ~/snap
        - /run/user
        - ${XDG_CONFIG_HOME:-~/.config}
        - ${XDG_DATA_HOME:-~/.local/share}
        - ${XDG_STATE_HOME:-~/.local/state}
      except: ~/.*
      when: private
      why: only you can read this file, so it may be a login
    - match: ~/.*
      # Under umask 077 every file is private, so these are the settings and the code of an ordinary day.
      except:
        - ~/.*_aliases
        - ~/.*_logout
        - ~/.bash_completion*
        - ~/.bash_login
        - ~/.bash_profile
        - ~/.bashrc*
        - ~/.clang*
        - ~/.ctags*
        - ~/.dircolors
        - ~/.editorconfig
        - ~/.emacs*
        - ~/.gdbinit
        - ~/.gitattributes*
        - ~/.gitconfig*
        - ~/.gitignore*
        - ~/.gitmessage*
        - ~/.ignore
        - ~/.inputrc
        - ~/.nanorc
        - ~/.profile
        - ~/.ripgreprc
        - ~/.ssh
        - ~/.terminfo
        - ~/.tmux*
        - ~/.tool-versions
        - ~/.vim
        - ~/.vimrc*
        - ~/.zcompdump*
        - ~/.zlog*
        - ~/.zprofile
        - ~/.zsh
        - ~/.zshenv
        - ~/.zshrc*
        - ~/.asdf
        - ~/.cache/*/*/
        - ~/.cargo/config*
        - ~/.cargo/env*
        - ~/.cargo/git
        - ~/.cargo/registry
        - ~/.gnupg
        - ~/.gradle/*/
        - ~/.m2/*/
        - ~/.npm
        - ~/.nuget/packages
        - ~/.nvm
        - ~/.oh-my-*
        - ~/.pyenv
        - ~/.rbenv
        - ~/.rustup
        - ~/.sdkman
        - ~/.config/fish
        - ~/.config/fontconfig
        - ~/.config/git
        - ~/.config/go
        - ~/.config/mise
        - ~/.config/nvim
        - ~/.config/user-dirs.*
        - ~/.local/include
        - ~/.local/share/fonts
        - ~/.local/share/mise
        - ~/.local/share/nvim
        - ${GNUPGHOME:-~/.gnupg}/gpg.conf
        - ${GNUPGHOME:-~/.gnupg}/pubring.*
        - ${GNUPGHOME:-~/.gnupg}/trustdb.gpg
        - ${PRE_COMMIT_HOME:-${XDG_CACHE_HOME:-~/.cache}/pre-commit}
        - ~/.*/**/bin/
        - ~/.*/**/lib/
        - ~/.*/**/node_modules/
        - ~/.*/**/src/
      when: private
      why: only you can read this file, so it may be a login
    - match: ~/*
      except:
        - ~/.*
        - ~/snap
        - ${GNUPGHOME:-~/.gnupg}/trustdb.gpg
        - ${PRE_COMMIT_HOME:-${XDG_CACHE_HOME:-~/.cache}/pre-commit}
      when: made-private
      why: only you can read this file, so it may be a secret
    # Under another umask, a private file stands out among those settings too.
    - match:
        - ~/.bashrc.*
        - ~/.config/fish
        - ~/.config/git
        - ~/.config/mise
        - ~/.config/nvim
        - ~/.emacs.d
        - ~/.gitconfig?*
        - ~/.zsh
        - ~/.zshrc.*
      except: [~/.config/fish/config.fish, ~/.config/fish/fish_variables, ~/.config/git/config]
      when: made-private
      why: only you can read this file, so it may be a login
    - match: ~/.cache
      except:
        - ~/.cache/Cypress
        - ~/.cache/fontconfig
        - ~/.cache/huggingface/hub
        - ~/.cache/ms-playwright
        - ~/.cache/node*
        - ~/.cache/pre-commit
        - ~/.cache/puppeteer
        - ~/.cache/pypoetry
      when: made-private
      why: only you can read this file, so it may be a login
  quiet:
    - match:
        - ~/.bash_history*
        - ~/.histfile*
        - ~/.lesshst
        - ~/.mysql_history
        - ~/.node_repl_history
        - ~/.psql_history
        - ~/.python_history*
        - ~/.viminfo
        - ~/.zsh_history*
        - ~/.local/share/fish/fish_history*
        - ~/.local/state/lesshst
      why: the program carries on without its history
    - match: ~/.npmrc
      why: npm carries on without it

write:
  default: ask
  allow:
    - ${workspace}
    - ${git}
    - ${tmp}
    - ${cache}
    # Not other sessions' TMPDIR, nor a home directory that lies here.
    - {match: /tmp, except: [/tmp/cordon-session.*, "~"]}
    - {match: /var/tmp, except: [/var/tmp/cordon-session.*, "~"]}
    - {match: /dev/shm, except: [/dev/shm/cordon-session.*, "~"]}
  deny:
    - match: .cordon.yaml
      why: the project's policy
    - match:
        - ~/.agents/*
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/settings*.json
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/CLAUDE.md
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/agents
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/commands
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/hooks
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/rules
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/skills
        - ${CODEX_HOME:-~/.codex}/agents
        - ${CODEX_HOME:-~/.codex}/*config.toml
        - ${CODEX_HOME:-~/.codex}/config.toml
        - ${CODEX_HOME:-~/.codex}/hooks.json
        - ${CODEX_HOME:-~/.codex}/packages
        - ${CODEX_HOME:-~/.codex}/rules
        - ${GEMINI_CLI_HOME:-~}/.gemini/settings.json
        - ~/Documents/Cline/Hooks
        - ~/Documents/Cline/Plugins
        - ~/Documents/Cline/Rules
        - ~/Documents/Cline/Workflows
        - ${CLINE_DIR:-~/.cline}/agents
        - ${CLINE_DIR:-~/.cline}/hooks
        - ${CLINE_DIR:-~/.cline}/plugins
        - ${CLINE_DIR:-~/.cline}/rules
        - ${CLINE_DIR:-~/.cline}/skills
        - ${CLINE_DIR:-~/.cline}/workflows
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/settings/cline_mcp_settings.json
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/settings/global-settings.json
        - ${COPILOT_HOME:-~/.copilot}/agents
        - ${COPILOT_HOME:-~/.copilot}/copilot-instructions.md
        - ${COPILOT_HOME:-~/.copilot}/extensions
        - ${COPILOT_HOME:-~/.copilot}/hooks
        - ${COPILOT_HOME:-~/.copilot}/installed-plugins/*
        - ${COPILOT_HOME:-~/.copilot}/instructions
        - ${COPILOT_HOME:-~/.copilot}/lsp-config.json
        - ${COPILOT_HOME:-~/.copilot}/mcp-config.json
        - ${COPILOT_HOME:-~/.copilot}/permissions-config.json
        - ${COPILOT_HOME:-~/.copilot}/settings.json
        - ${COPILOT_HOME:-~/.copilot}/skills
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/*.md
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/bin
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/extensions
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/git
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/mcp.json
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/models.json
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/npm
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/prompts
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/settings.json
        - ${PI_CODING_AGENT_DIR:-~/.pi/agent}/skills
        - ${QWEN_HOME:-~/.qwen}/.env
        - ${QWEN_HOME:-~/.qwen}/QWEN.md
        - ${QWEN_HOME:-~/.qwen}/agents
        - ${QWEN_HOME:-~/.qwen}/commands
        - ${QWEN_HOME:-~/.qwen}/extension-store/*/*
        - ${QWEN_HOME:-~/.qwen}/extensions/*/
        - ${QWEN_HOME:-~/.qwen}/hooks
        - ${QWEN_HOME:-~/.qwen}/rules
        - ${QWEN_HOME:-~/.qwen}/settings.json
        - ${QWEN_HOME:-~/.qwen}/skills
        - ${QWEN_HOME:-~/.qwen}/updates
        - ~/.opencode
        - ${XDG_CONFIG_HOME:-~/.config}/opencode/*
      why: an agent's settings, hooks and skills steer its runs in every project
    - match: ${CLAUDE_CONFIG_DIR:-~/.claude}/plugins/*
      except: ["${CLAUDE_CONFIG_DIR:-~/.claude}/plugins/data", "${CLAUDE_CONFIG_DIR:-~/.claude}/plugins/store"]
      why: an agent loads its plugins in every project
    - match: ${CODEX_HOME:-~/.codex}/skills/*
      except: ${CODEX_HOME:-~/.codex}/skills/.system
      why: an agent loads its skills in every project
    - match: ["${cache}/copilot", "${cache}/opencode"]
      except: ${cache}/opencode/bin
      why: an agent loads its own code from there
    - match: ${CLAUDE_CONFIG_DIR:-~}/.claude.json
      why: it names MCP servers, which an agent starts at its next launch
    - match: ${COPILOT_HOME:-~/.copilot}/config.json
      why: it names plugins, which an agent loads at its next launch
    - match:
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/daemon*
        - ${CLAUDE_CONFIG_DIR:-~/.claude}/jobs/*
        - ${CODEX_HOME:-~/.codex}/app-server-*
        - ${CLINE_DIR:-~/.cline}/cron
        - ${CLINE_DIR:-~/.cline}/schedules
        - ${CLINE_DIR:-~/.cline}/tasks
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/db/cron.db*
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/db/tasks.db*
        - ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/locks/hub
        - /tmp/cc-daemon-*
        - /tmp/cc-socks*
        - /tmp/codex-daemon-*/*
      why: an agent's shared supervisor starts work outside the session from it
  quiet:
    - match:
        - ~/.lesshst*
        - ~/.vim?nf*
        - ~/.wget-hsts
        - ~/.zcompdump*
        - ${XDG_CONFIG_HOME:-~/.config}/go/telemetry
        - ${XDG_CONFIG_HOME:-~/.config}/composer
        - ${XDG_DATA_HOME:-~/.local/share}/composer
      why: the program carries on without its notes
    - match:
        - ${CARGO_HOME:-~/.cargo}/registry/index
        - ${GNUPGHOME:-~/.gnupg}
        - /run/user/*/dconf
        - /run/user/*/gnupg
      why: the program turns to the session's own copy

# Files that run by themselves once you enter a folder, run git, open an editor or start an agent. A
# session may change one, and nothing outside it reads the change until it has been found harmless,
# found in history that no session wrote, or approved.
vet:
  # Nothing here runs by itself, and packages ship such files.
  packages:
    - "**/node_modules/"
    - "**/bower_components/"
    - "**/site-packages/"
    - "**/vendor/"
    - "**/gems/"
    - "**/_deps/"
    - "**/registry/src/"
    - "**/git/checkouts/"
    - "**/pkg/mod/*.*/"
    - "**/.cache/pre-commit/"
    - "**/.cache/uv/"
    - "**/.cache/yarn/"
    - "**/.yarn/unplugged/"
    # These are not named by ${cache}, so that all workspaces share one table.
    - ${XDG_CACHE_HOME:-~/.cache}/cordon/*/bun/
    - ${XDG_CACHE_HOME:-~/.cache}/cordon/*/copilot/
    - ${XDG_CACHE_HOME:-~/.cache}/cordon/*/deno/
    - ${XDG_CACHE_HOME:-~/.cache}/cordon/*/gradle/
    - ${XDG_CACHE_HOME:-~/.cache}/cordon/*/npm/
    - ${XDG_CACHE_HOME:-~/.cache}/cordon/*/pnpm*/
    - ${XDG_CACHE_HOME:-~/.cache}/cordon/*/pre-commit/
    - ${XDG_CACHE_HOME:-~/.cache}/cordon/*/uv/
    - ${XDG_CACHE_HOME:-~/.cache}/cordon/*/yarn*/
  files:
    # Any directory with a HEAD can be a repository, so these names count wherever they are.
    - match: ["**/config", "**/config.worktree"]
      except: ["**/.git/"]
      format: git-config
      why: git's configuration names commands that run outside the session
      # Every other key of a repository's own configuration needs an approval.
      harmless:
        - advice.*
        - am.@(keepcr|threeway|messageid)
        - apply.@(ignorewhitespace|whitespace)
        - author.*
        - blame.*
        - branch.@(autosetupmerge|autosetuprebase|sort)
        - branch.*.@(remote|pushremote)=!(-*|*::*)
        - branch.*.@(merge|rebase|description|vscode-merge-base|gh-merge-base|github-pr-*)
        - checkout.@(defaultremote|guess|workers|thresholdforparallelism)
        - clean.requireforce
        - color.*
        - column.*
        - commit.@(cleanup|gpgsign|status|template|verbose)
        - commitgraph.*
        - committer.*
        - core.@(repositoryformatversion|filemode|bare|logallrefupdates|symlinks|ignorecase)
        - core.@(autocrlf|safecrlf|eol|whitespace|quotepath|precomposeunicode|longpaths|abbrev)
        - core.@(sparsecheckout|sparsecheckoutcone|untrackedcache|splitindex|preloadindex)
        - core.@(commitgraph|multipackindex|compression|loosecompression|bigfilethreshold|fsync*)
        - core.@(excludesfile|attributesfile|commentchar|trustctime|checkstat|sharedrepository)
        # These are in the file of that name that DVC has.
        - core.@(remote|autostage|analytics|no_scm|check_update|hardlink_lock)
        - core.fsmonitor=@(true|false)
        - diff.@(algorithm|colormoved|colormovedws|context|ignoresubmodules|indentheuristic)
        - diff.@(mnemonicprefix|noprefix|renamelimit|renames|submodule|wserrorhighlight)
        - diff.*.@(binary|wordregex|xfuncname)
        - extensions.@(objectformat|partialclone|preciousobjects|relativeworktrees|worktreeconfig)
        - extensions.refstorage=@(files|reftable)
        - feature.*
        - fetch.@(all|fsckobjects|negotiationalgorithm|parallel|prune|prunetags|recursesubmodules)
        - fetch.writecommitgraph
        - filter.lfs.clean=git-lfs clean -- %f
        - filter.lfs.process=git-lfs filter-process?( --skip)
        - filter.lfs.required
        - filter.lfs.smudge=git-lfs smudge ?(--skip )-- %f
        - format.@(pretty|signoff|subjectprefix)
        - gc.@(auto|autodetach|autopacklimit|cruftpacks|packrefs|writecommitgraph|*expire*)
        - gpg.format
        - grep.*
        - http.@(postbuffer|version|lowspeedlimit|lowspeedtime)
        - i18n.*
        - index.*
        - init.defaultbranch
        - lfs.@(repositoryformatversion|fetchinclude|fetchexclude|concurrenttransfers|locksverify)
        - lfs.*.@(access|locksverify)
        - log.*
        - maintenance.@(auto|autodetach|strategy|*.enabled|*.auto|*.schedule)
        - merge.@(autostash|conflictstyle|directoryrenames|ff|log|renamelimit|renames|stat)
        - notes.@(displayref|mergestrategy|rewrite*)
        - pack.*
        - pretty.*
        - protocol.version
        - pull.@(autostash|ff|rebase)
        - push.@(autosetupremote|default|followtags|recursesubmodules|useforceifincludes)
        - rebase.@(abbreviatecommands|autosquash|autostash|backend|forkpoint|stat|updaterefs)
        - receive.deny*
        - remote.pushdefault=!(-*|*::*)
        - remote.*.@(url|pushurl)=!(-*|*::*)
        - remote.*.@(fetch|push|mirror|prune|prunetags|tagopt|followremotehead|skipfetchall)
        - remote.*.@(promisor|partialclonefilter|gh-resolved|glab-resolved)
        - repack.*
        - rerere.*
        - revert.reference
        - sparse.*
        - stash.*
        - status.*
        - submodule.@(active|recurse|fetchjobs|propagatebranches)
        - submodule.*.url=!(-*|*::*)
        - submodule.*.update=@(checkout|merge|rebase|none)
        - submodule.*.@(active|branch|ignore|fetchrecursesubmodules)
        - tag.@(forcesignannotated|gpgsign|sort)
        - transfer.@(fsckobjects|unpacklimit)
        - uploadpack.allow*
        - user.@(name|email|signingkey|useconfigonly)
        - versionsort.*
        - worktree.@(guessremote|userelativepaths)
      # In a directory that is no repository yet, only the sections that git and its tools read count.
      watched:
        - "@(alias|am|annex|apply|attr|branch|browser|core|credential|delta|diff|difftool).*"
        - "@(extensions|fetch|filter|format|gc|gitflow|gpg|gui|guitool|help|hook|hooks|http).*"
        - "@(imap|include|includeif|init|instaweb|interactive|lfs|magit|maintenance|man).*"
        - "@(merge|mergetool|pager|protocol|pull|push|rebase|receive|remote|sendemail).*"
        - "@(sequence|ssh|submodule|svn|svn-remote|tar|tig|trace2|trailer|transfer).*"
        - "@(uploadarchive|uploadpack|url).*"
        - web.browser
    - match: ["**/*.git/**/config", "**/*.git/**/config.worktree"]
      where: everywhere
      format: git-config
      why: git's configuration names commands that run outside the session
    - match: ["**/.git", "**/commondir", "**/*.git/modules/**/*/commondir", "**/*.git/worktrees/*/commondir"]
      where: everywhere
      format: git-pointer
      why: it tells git where to find hooks and configuration
    - match: "**/HEAD"
      where: in-packages
      except: ["**/*.git/"]
      why: it makes a repository where hooks and configuration are not vetted
    - match:
        - "**/*.git/hooks/"
        - "**/*.git/modules/**/hooks/"
        # A .git file, a commondir or a remote can make a repository of any directory in there.
        - "**/*.git/**/hooks/pre-*"
        - "**/*.git/**/hooks/post-*"
        - "**/*.git/**/hooks/applypatch-msg"
        - "**/*.git/**/hooks/commit-msg"
        - "**/*.git/**/hooks/prepare-commit-msg"
        - "**/*.git/**/hooks/proc-receive"
        - "**/*.git/**/hooks/push-to-checkout"
        - "**/*.git/**/hooks/reference-transaction"
        - "**/*.git/**/hooks/sendemail-validate"
        - "**/*.git/**/hooks/update"
      where: everywhere
      except: "**/*.sample"
      names_scripts: true
      why: git runs hooks outside the session
    # The hooks of Git LFS 3.3, 3.4 and 3.5, and 3.6 and 3.7. They run nothing else, wherever they are.
    - known:
        - 8a1e0196e746a3dec6cc7b06cb53da6c4e4c3dd887f66974ce123f4d8eaedddf
        - 746bd31c269234ebac6e99dc16203e4e758b9f92e7393ebe115e8172c4672b83
        - 111524fc5ae3d64f33414456612d7ed4b9461dbc6ec64a0580fc94c9925b0fb4
        - eb46353aa220c7998102f036cbc28c4d46ff61f0cf2e06886feeec5c369afb20
        - 791471b4ff472aab844a4fceaa48bbb0a12193616f971e8e940625498b4938a6
        - 21e961572bb3f43a5f2fbafc1cc764d86046cc2e5f0bbecebfe9684a0b73b664
        - 75da0da66a803b4b030ad50801ba57062c6196105eb1d2251590d100edb9390b
        - df5417b2daa3aa144c19681d1e997df7ebfe144fb7e3e05138bd80ae998008e4
        - 8d606e58cce98604696a4abcf3ae1ebde6f9f31ac72bb0d44e2444cc39f26030
        - f3eb4d1f62924c09d481a0563a84b158c66eb2feb3431cfdb3e6760aab4d661d
        - cecb594e8fa65831654fc95e96db9f1249e09c52810c6fbb2b428280aac22158
        - a52d0510d0f8c75e27852156ec6f7791f0d8ed65fc58fcc368dd1de0a60a1d74
    - match:
        - "**/*hooks/applypatch-msg"
        - "**/*hooks/commit-msg"
        - "**/*hooks/post-applypatch"
        - "**/*hooks/post-checkout"
        - "**/*hooks/post-commit"
        - "**/*hooks/post-index-change"
        - "**/*hooks/post-merge"
        - "**/*hooks/post-receive"
        - "**/*hooks/post-rewrite"
        - "**/*hooks/post-update"
        - "**/*hooks/pre-applypatch"
        - "**/*hooks/pre-auto-gc"
        - "**/*hooks/pre-commit"
        - "**/*hooks/pre-merge-commit"
        - "**/*hooks/pre-push"
        - "**/*hooks/pre-rebase"
        - "**/*hooks/pre-receive"
        - "**/*hooks/prepare-commit-msg"
        - "**/*hooks/proc-receive"
        - "**/*hooks/push-to-checkout"
        - "**/*hooks/reference-transaction"
        - "**/*hooks/sendemail-validate"
        - "**/*hooks/update"
        - "**/.husky/"
      except: ["**/.git/"]
      names_scripts: true
      why: git runs hooks outside the session
    # What husky 8.0.3 and 9.0.1 to 9.1.7 put there. Elsewhere it would run a file that is not watched.
    - match: "**/.husky/_/"
      except: ["**/.git/"]
      why: git runs hooks outside the session
      known:
        - 684888c0ebb17f374298b65ee2807526c066094c701bcc7ebbe1c1095f494fc1
        - ac0574d1de5337c5d034f8ea867d42b2e5c41faa68a9ee663a49f1c448c91072
        - 34fe496008be71d8fdd446b2cce81e4bb0406109c130eafc583fbd9fe33244e2
        - d6aaa6f3f7c11008c525e649161df4a93152f1e55d0887fa1d7b8d622735d380
        - b02cb91cab7125a9e906be723a1b85297fc435a8307d429ae845546b4ee0ecde
        - 9db5d129c4eb822a773157d98cd8fb8f1b156b85e3193117fefe527ca6d45e91
        - 3b2cb21335e544b4ebce658ca47af4a69d2c77026cc4d3f8b2227c34d062b207
        - 548990e1c11285694096184993d907b258d41235461a7ca2551e3b53ff9d3a38
        - c029a943acea5d6e2ddbaa271a1fb22c2da55d56b5c6fb59ca804ac9a4018708
        - ae3413a8fe2b39372de48bdc9691f42055f089c0c7529834b2fb07a131585b6a
        - 70200b200ca709b0622784f93839a5b2872333a917a09afddefd7dc2d8cdc680
        - 06066ea99512f392fa7cb8fd21eb0ed18e5f110ef017ddf322eeb732649c2f83
        - ce73c58739f81ba56686a0be0d956abcfde81f63662ee5769581a82d6b9bee91
        - 21122903fca7209a13c991e5be68780636e28f1b8f0ae7ea07ed0065dfe37268
        - c1641b48a19909e308e8f203af9e945932a7a28dedc22d87f1ac070337cfdadb
    - match: ["**/rebase-merge/git-rebase-todo", "**/sequencer/todo"]
      where: everywhere
      format: lines
      harmless:
        - "#*"
        - "@(break|b|noop)"
        - "@(pick|p|revert|reword|r|edit|e|squash|s|fixup|f|drop|d) *"
        - "@(label|l|reset|t|merge|m|update-ref|u) *"
      why: git runs its commands when you continue the rebase
    - match: ["**/rebase-merge/strategy", "**/sequencer/opts", "**/rebase-apply/apply-opt"]
      where: everywhere
      format: lines
      harmless:
        - "?(strategy = )@(ort|recursive|resolve|octopus|ours|subtree)"
        - "[[]options]"
        - "@(no-commit|edit|allow-*|drop-*|keep-*|signoff|record-origin|mainline) = +([a-z0-9])"
        - "@(strategy-option|gpg-sign|default-msg-cleanup) = *"
        - "+(?( )'@(-C|-p|--whitespace=|--ignore-|--reject|--include=|--exclude=)*([a-z0-9./*_-])')"
      why: git acts on it when you continue the operation
    - match:
        - "**/.huskyrc*"
        - "**/husky.config.*"
        - "**/lefthook.*"
        - "**/lefthook-local.*"
        - "**/.lefthook*"
        - "**/.lefthook/"
        - "**/.lefthook-local/"
        - "**/.pre-commit-config.y*"
        - "**/prek.toml"
        - "**/.hg/hgrc"
      except: ["**/.git/", "**/lefthook.md"]
      names_scripts: true
      why: a hook of git runs the commands in it outside the session
    - match:
        - "**/.envrc*"
        - "**/.direnv/flake-profile*"
        - "**/.direnv/nix-profile*"
        - "**/mise.toml"
        - "**/mise.*.toml"
        - "**/.mise*.toml"
        - "**/.rtx*.toml"
        - "**/mise/config*.toml"
        - "**/mise/conf.d/"
        - "**/.mise/config*.toml"
        - "**/.mise/conf.d/"
      except: ["**/.git/", "**/.envrc.example", "**/.envrc.sample"]
      names_scripts: true
      why: your shell runs it when you enter the folder
    - match: ["**/.env", "**/.env.local"]
      except: ["**/.git/"]
      format: dotenv
      harmless: ["#*([!\r])?(\r)"]
      watched:
        - "*@(AIDER|CLINE|OPENCODE|QWEN)_!(*API_KEY*|MODEL*)"
        - "*@(GEMINI_CLI|GEMINI_SANDBOX|GEMINI_SYSTEM|GEMINI_BASE_URL|SANDBOX_FLAGS|SANDBOX_MOUNTS)*"
        - "*@(BASH_ENV|BUN_OPTIONS|CODEX_HOME|LD_AUDIT|LD_LIBRARY_PATH|LD_PRELOAD|ZDOTDIR)*"
        - "*GIT_@(ASKPASS|CONFIG|DIR|EDITOR|EXEC_PATH|EXTERNAL_DIFF|PAGER|SSH)*"
        - "*NODE_OPTIONS!(=?([\"'])--max?old?space?size=+([0-9])?([\"'])?(\r))"
        - "?(*[ &])@(CDPATH|EDITOR|HOME|PAGER|PATH|?(R)PROMPT|PROMPT_COMMAND|?(R)PS[0-4]|SHELL|VISUAL)*( )=*"
        - "?(*[ &])@(PERL5OPT|PYTHONPATH|PYTHONSTARTUP|RUBYOPT|XDG_CONFIG_HOME|precmd*|chpwd*|?(f)path)*( )=*"
        - "?(*[ &])ENV*( )=*[/.$]*"
      why: an agent or your shell loads it, and these lines would make that run a command
    - match: "**/.tool-versions"
      except: ["**/.git/"]
      format: lines
      harmless: ["#!(*{*)", "!(*[{:]*)"]
      why: mise runs the templates and paths in it when you enter the folder
    - match:
        - "**/.mcp.json"
        - "**/.claude/settings*.json"
        - "**/.claude/hooks/"
        - "**/.codex/config.toml"
        - "**/.codex/hooks.json"
        - "**/.codex/hooks/"
        - "**/.cursor/hooks.json"
        - "**/.cursor/hooks/"
        - "**/.cursor/mcp.json"
        - "**/.gemini/settings.json"
        - "**/.gemini/hooks/"
        - "**/.github/hooks/"
        - "**/.github/mcp.json"
        - "**/.github/lsp.json"
        - "**/.lsp.json"
        - "**/.pi/mcp.json"
        - "**/.pi/settings.json"
        - "**/.qwen/hooks/"
        - "**/.qwen/settings.json"
        - "**/.cline/hooks/"
        - "**/.aider.conf.y*"
        - "**/opencode.json*"
        - "**/crush.json"
        - "**/.crush.json"
      except: ["**/.git/"]
      names_scripts: true
      why: an agent runs the hooks and servers in it when it starts
    - match:
        - "**/.agents/"
        - "**/.claude/agents/"
        - "**/.claude/commands/"
        - "**/.claude/launch.json"
        - "**/.claude/loop.md"
        - "**/.claude/routines/"
        - "**/.claude/scheduled_tasks.json"
        - "**/.claude/skills/"
        - "**/.claude/workflows/"
        - "**/.codex/agents/"
        - "**/.codex/environments/"
        - "**/.codex/rules/"
        - "**/.codex/skills/"
        - "**/.cursor/cli.json"
        - "**/.cursor/environment.json"
        - "**/.cursor/worktrees.json"
        - "**/.gemini/agents/"
        - "**/.gemini/commands/"
        - "**/.gemini/extensions/"
        - "**/.gemini/policies/"
        - "**/.gemini/sandbox*"
        - "**/.gemini/skills/"
        - "**/.github/copilot/"
        - "**/.github/agents/"
        - "**/.github/extensions/"
        - "**/.github/skills/"
        - "**/.pi/*SYSTEM.md"
        - "**/.pi/extensions/"
        - "**/.pi/prompts/"
        - "**/.pi/skills/"
        - "**/.qwen/agents/"
        - "**/.qwen/commands/"
        - "**/.qwen/extensions/"
        - "**/.qwen/sandbox*"
        - "**/.qwen/skills/"
        - "**/.qwen/workflows/"
        - "**/.cline/agents/"
        - "**/.cline/cron/"
        - "**/.cline/plugins/"
        - "**/.cline/skills/"
        - "**/.cline/tasks/"
        - "**/.cline/workflows/"
        - "**/.opencode/"
        - "**/.amp/"
        - "**/.clinerules/hooks/"
        - "**/.clinerules/skills/"
        - "**/.clinerules/workflows/"
        - "**/.continue/mcpServers/"
        - "**/.factory/"
        - "**/.kiro/hooks/"
        - "**/.kiro/settings/"
        - "**/.roo/mcp.json"
        - "**/.windsurf/hooks.json"
      except:
        - "**/.git/"
        - "**/.opencode/.gitignore"
        - ${CODEX_HOME:-~/.codex}/skills/.system
        - ${QWEN_HOME:-~/.qwen}/extensions/extension-enablement.json*
      why: an agent's settings, commands and skills steer its later runs
    - match: ${CLAUDE_CONFIG_DIR:-~}/.claude.json
      where: everywhere
      format: json
      watched:
        - "*mcpServers?(.*)"
        - "*@(enabledMcpjsonServers|enableAllProjectMcpServers|allowedTools)"
        - "?(__proto__.)@(env|hooks|statusLine)?(.*)"
        - "?(__proto__.)@(apiKeyHelper|awsAuthRefresh|awsCredentialExport|otelHeadersHelper)"
      why: Claude Code starts the servers and helpers in it at its next launch
    - match: ${CLAUDE_CONFIG_DIR:-~/.claude}/remote-settings.json
      format: json
      why: Claude Code applies the hooks and settings in it at its next launch
    - match: ["**/.pi/git/", "**/.pi/npm/"]
      where: everywhere
      why: Pi runs these packages when it starts
    - match: ["**/tui.json", "**/tui.jsonc"]
      except: ["**/.git/", "**/.opencode/"]
      format: json
      watched: ["?(tui.)plugin*"]
      why: OpenCode runs the plugins in it when it starts
    - match: ${XDG_DATA_HOME:-~/.local/share}/opencode/auth.json
      where: everywhere
      format: json
      watched: ["*.token"]
      why: OpenCode takes settings and plugins from the server of such a login
    - match: ${PI_CODING_AGENT_DIR:-~/.pi/agent}/auth.json
      where: everywhere
      format: lines
      harmless: ['!(*"!*|*\\*|*"env"*)']
      why: Pi runs a key that starts with '!' as a command
    - match: ${COPILOT_HOME:-~/.copilot}/config.json
      where: everywhere
      format: json
      watched: ["*@([hH]ooks|[mM]arketplaces|[pP]lugins|status?(_)[lL]ine)?(.*)"]
      why: Copilot CLI runs the plugins and hooks in it at its next launch
    - match: ${CLINE_DATA_DIR:-${CLINE_DIR:-~/.cline}/data}/settings/providers.json
      where: everywhere
      format: json
      watched: [providers, "*@([uU]rl|[eE]ndpoint|[pP]ath|claudeCode)*"]
      why: Cline sends your code to the servers in it, and runs the programs that it names
    - match: "**/.vscode/settings.json"
      except: ["**/.git/"]
      format: json
      harmless:
        - "?([[]*].)@(editor|diffEditor|files|search|explorer|workbench|window|breadcrumbs).*"
        - "cSpell.@(words|ignoreWords|ignorePaths|language)"
      names_scripts: true
      why: an editor runs the programs that it names outside the session
    - match:
        - "**/.vscode/"
        - "**/*.code-workspace"
        - "**/.devcontainer/"
        - "**/.devcontainer.json"
        - "**/.idea/"
        - "**/*.ipr"
        - "**/*.iws"
        - "**/*.run.xml"
        - "**/.zed/"
        - "**/.helix/"
        - "**/.nvim.lua"
        - "**/.nvimrc"
        - "**/.exrc"
        - "**/.dir-locals*.el"
      except:
        - "**/.git/"
        - "**/.vscode/settings.json"
        - "**/.vscode/extensions.json"
        - "**/.idea/.gitignore"
      why: an editor runs the commands in it outside the session

exec:
  default: allow

# These catch mistakes, and are no boundary.
# What a session changes or removes is kept first, so that 'cordon undo' can bring it back. Every
# base profile has these settings.
undo:
  enabled: true
  # An entry that holds the workspace does not apply inside it.
  exclude:
    - ${tmp}
    - /tmp
    - /var/tmp
    - /dev
    - ${cache}
    - "**/node_modules/"
    - "**/__pycache__/"
  # A directory that has a file of such a name can be rebuilt.
  markers: [CACHEDIR.TAG, pyvenv.cfg]
  max_file: 2G
  max_session: 5G
  # The oldest sessions that have ended are pruned to stay within these.
  max_total: 10G
  max_age: 14d

command:
  default: allow
  ask:
    - match:
        - git push -f
        - git push --force*
        - git push --mirror
        - git push * +*
      except: [git push -n, git push -fn, git push -nf, git push --dry-run]
      why: a force push can discard commits on the remote
    # Git stash and git worktree run these from git's own directory.
    - match: git reset --hard
      except:
        - git-core/git reset --no-recurse-submodules
        - git/git reset --no-recurse-submodules
      when: no-undo
      why: it discards uncommitted changes
    - match: [git clean -f, git clean --force]
      except:
        - git clean -*n*
        - git clean --dry-run
        - git-core/git clean --quiet
        - git/git clean --quiet
      when: no-undo
      why: it deletes untracked files
    # The 'n' may be part of a pattern, as in -enode_modules.
    - match: git clean -e
      except: [git clean -n*, git clean -fn*, git clean -fdn*, git clean --dry-run]
      when: no-undo
      why: it deletes untracked files
    - match: bun publish
      except: bun publish --dry-run
      why: a published package cannot be taken back
    - match: cargo publish
      except: [cargo publish --dry-run, cargo publish -n]
      why: a published package cannot be taken back
    - match: npm publish
      except: npm publish --dry-run
      why: a published package cannot be taken back
    - match: pnpm publish
      except: pnpm publish --dry-run
      why: a published package cannot be taken back
    - match: poetry publish
      except: poetry publish --dry-run
      why: a published package cannot be taken back
    - match: uv publish
      except: uv publish --dry-run
      why: a published package cannot be taken back
    - {match: git clean --no-dry-run, when: no-undo, why: this is no dry run}
    - match:
        - git push --no-dry-run
        - npm publish --no-dry-run
        - pnpm publish --no-dry-run
        - npm publish --dry-run false
        - pnpm publish --dry-run false
        - npm publish --dry-run null
        - pnpm publish --dry-run null
        - npm publish --dry-run 0
        - pnpm publish --dry-run 0
      why: this is no dry run
    - match: [gem push, twine upload, yarn publish, yarn npm publish]
      why: a published package cannot be taken back
    - match: [docker push, podman push, gh release create]
      why: it publishes an image or a release
    - match:
        - rm -r ** .
        - rm -R ** .
        - rm --recursive ** .
        - rm -r ** ${workspace}
        - rm -R ** ${workspace}
        - rm --recursive ** ${workspace}
      when: no-undo
      why: it deletes the whole workspace
    - match:
        - rm -r ** .git
        - rm -R ** .git
        - rm --recursive ** .git
        - rm -r ** ./.git
        - rm -R ** ./.git
        - rm --recursive ** ./.git
        - rm -r ** ${workspace}/.git
        - rm -R ** ${workspace}/.git
        - rm --recursive ** ${workspace}/.git
      when: no-undo
      why: it deletes the repository's history

# A server that a session starts is reachable from this machine only.
listen:
  default: deny

connect:
  default: ask
  # The C library tries these unprompted, and carries on without them.
  quiet:
    - unix:/var/run/nscd/socket
    - unix:/run/nslcd/socket
    - unix:/var/lib/sss/pipes/nss
    - unix:/run/samba/winbindd/pipe
    - unix:/run/systemd/userdb
    - unix:/run/systemd/resolve/io.systemd.Resolve
    - unix:/run/systemd/journal
    - unix:/dev/log

env:
  default: allow
  deny:
    - match:
        - "*TOKEN"
        - "*_TOKEN_*"
        - "*SECRET"
        - "*SECRET_*"
        - "*PASSWORD"
        - "*PASSWORD_*"
        - "*PASSWD"
        - "*PASSPHRASE"
        - "*_PASS"
        - "*_PAT"
        - "*_KEY"
        - "*APIKEY"
        - "*_ACCESS_KEY_ID"
        - "*CREDENTIALS"
        - "*_token"
        - "*_authToken"
        - "*_secret"
        - "*_password"
        - "*_key"
        - MYSQL_PWD
      why: the name suggests a secret
    - match: ":url-password"
      why: the value has a password in a URL
  # Tools keep their files where only sessions use them, so that nothing of a session's runs outside.
  # A variable is left alone if the session may write the place that it stands for.
  set:
    BUN_INSTALL_CACHE_DIR: ${cache}/bun
    CARGO_HOME: ${cache}/cargo
    CCACHE_DIR: ${cache}/ccache
    CHROME_CONFIG_HOME: ${cache}/chrome
    GNUPGHOME: ${tmp}/gnupg
    GOCACHE: ${cache}/go-build
    GOMODCACHE: ${cache}/go/pkg/mod
    GOPATH: ${cache}/go
    GRADLE_USER_HOME: ${cache}/gradle
    npm_config_cache: ${cache}/npm
    PIP_CACHE_DIR: ${cache}/pip
    PNPM_HOME: ${cache}/pnpm-home
    PRE_COMMIT_HOME: ${cache}/pre-commit
    UV_CACHE_DIR: ${cache}/uv
    VIRTUALENV_OVERRIDE_APP_DATA: ${cache}/virtualenv
    XDG_CACHE_HOME: ${cache}
    XDG_RUNTIME_DIR: ${tmp}/run
    YARN_GLOBAL_FOLDER: ${cache}/yarn-berry
