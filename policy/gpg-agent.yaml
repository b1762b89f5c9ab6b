# Adds the restricted socket of your GnuPG agent to workspace-write. The keys stay unreadable, but a
# session can sign and decrypt with any of them. The agent has to be running, or to start on demand.
version: 1

connect:
  allow:
    - match:
        - unix:/run/user/*/gnupg/S.gpg-agent.extra
        - unix:${GNUPGHOME:-~/.gnupg}/S.gpg-agent.extra
      why: signing with your GnuPG keys
