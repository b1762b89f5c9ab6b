# Adds your GitHub login to a base profile, for git over HTTPS and for gh. The session gets a stand-in
# for the token, and can do with it on these hosts all that you can, unless you add rules for it.
version: 1

credentials:
  GH_TOKEN:
    from: {command: [gh, auth, token, --hostname, github.com]}
    hosts: [api.github.com, github.com, uploads.github.com]

read:
  deny:
    - match: ["${GH_CONFIG_DIR:-~/.config/gh}/hosts.yml", "${XDG_CONFIG_HOME:-~/.config}/gh/hosts.yml"]
      why: the real token, for which $GH_TOKEN stands in

env:
  set:
    # gh stops at a hosts.yml that it may not read.
    GH_CONFIG_DIR: ${tmp}/gh
    GH_NO_UPDATE_NOTIFIER: "1"
  git_config:
    # The empty value drops your own helpers, which would try to read or to store a token.
    credential.https://github.com.helper: ""
    credential.https://github.com/.helper: '!f() { test "\$1" != get || printf "username=x-access-token\npassword=%s\n" "\$GH_TOKEN"; }; f'
    url.https://github.com/.insteadOf: "git@github.com:"
    url.https://github.com.insteadOf: ssh://git@github.com
