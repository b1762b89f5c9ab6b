# For a repository that you do not trust. A session reads only system directories and the workspace,
# runs no program that it could have written, gets only listed variables, and reaches only the
# agent's API. An interpreter such as sh or python3 still runs a script from the workspace.
#
# All that workspace-write denies or asks for is denied too, and the same files are vetted. Saved
# grants and 'cordon trust' open nothing here, and '--ask never' is the default. For an agent with no
# profile, name its needs:
#
#     cordon run -p strict --grant-env API_KEY --allow-connect api.example.org:443 -- agent
version: 1

read:
  default: deny
  allow:
    - match: [/bin, /etc, /lib, /lib32, /lib64, /opt, /sbin, /usr]
      why: system directories
    - match: [/etc/localtime, /etc/resolv.conf]
      why: these may be links to somewhere else
    - match: [/run/systemd/userdb, /run/userdb]
      why: the C library finds users and groups through these
    - match:
        - /proc/cpuinfo
        - /proc/filesystems
        - /proc/loadavg
        - /proc/meminfo
        - /proc/stat
        - /proc/sys
        - /proc/uptime
        - /proc/version
        - /sys/devices/system/cpu
        - /sys/fs/cgroup
        - /sys/kernel/mm
      why: runtimes size themselves by these
    - ${workspace}
    - ${git}
    - ${tmp}
  quiet:
    - match: ~/.config/git
      why: git carries on without your global ignore and attributes files
    - match: /var/lib/sss/mc
      why: cordond names users and groups in place of SSSD's cache

write:
  default: deny
  allow:
    - ${workspace}
    - ${git}
    - ${tmp}

exec:
  default: deny
  allow:
    - match: [/bin, /lib, /lib32, /lib64, /opt, /sbin, /usr]
      except: ["${workspace}", "${git}", "${tmp}"]
      why: installed programs

command:
  default: allow

connect:
  default: deny

listen:
  default: deny

env:
  default: deny
  allow:
    - match: [HOME, LOGNAME, PATH, PWD, SHELL, USER]
    - match: [COLORTERM, COLUMNS, LINES, NO_COLOR, TERM]
    - match: [LANG, LANGUAGE, "LC_*", TZ]
    - match: ["GIT_AUTHOR_*", "GIT_COMMITTER_*"]
  # git stops at a ~/.gitconfig that it may not read.
  set:
    GIT_CONFIG_GLOBAL: /dev/null
