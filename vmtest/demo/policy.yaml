# On top of the default profile, which hides secrets and keeps writes in the workspace.
exec:
  default: deny
  allow:
    - /opt/vmtest/demo/agent
    - match: [/bin/sh, /bin/bash, /bin/cat, /bin/grep, /bin/sed, /usr/bin/curl]
    - match: [/usr/bin/git, /usr/lib/git-core]
    - match: [/usr/bin/make, /usr/bin/gcc, /usr/bin/as, /usr/bin/ld, /usr/lib/gcc, /usr/libexec/gcc]
    - ${workspace}/hello
