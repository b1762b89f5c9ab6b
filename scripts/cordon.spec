# scripts/make-rpm defines "checkout", and so packages a finished build. Without that, this builds
# from an archive of the source.
%{!?cordon_version:%global cordon_version 0.1.0}
%global make_options %{?checkout:-C "%{checkout}" BUILD="%{checkout_build}"}
%global units %{_prefix}/lib/systemd/system
%{?checkout:%global debug_package %{nil}}

Name:           cordon
Version:        %{cordon_version}
Release:        1%{?dist}
Summary:        Sandbox for coding agents, enforced by the kernel
License:        MIT AND (MIT OR GPL-2.0-only)
Source0:        cordon-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  bpftool clang gcc http-parser-devel llvm lowdown make
BuildRequires:  pkgconfig(jansson) pkgconfig(libbpf) >= 1.1 pkgconfig(libcares) pkgconfig(libgit2)
BuildRequires:  pkgconfig(libsodium) pkgconfig(libsystemd) pkgconfig(libxxhash) pkgconfig(openssl)
BuildRequires:  pkgconfig(yaml-0.1)
Requires:       /usr/bin/curl
Recommends:     ca-certificates
Suggests:       python3

%description
Cordon runs a command under a policy that says which files, programs and hosts
it may use. BPF programs in the kernel decide each access, and can hold one
until the user answers. Each refusal is recorded with the rule behind it.

It needs Linux 6.1 or later (6.4 on arm64) with cgroup v2, and bpf among the
active security modules. "cordon doctor" checks a machine.

%prep
%{!?checkout:%setup -q}

%build
%make_build -s %{make_options}

%install
%make_install -s %{make_options} PREFIX=%{_prefix} UNITDIR=%{units}
install -d %{buildroot}%{_sysconfdir}/cordon/keys %{buildroot}/var/lib/cordon
install -D -m 644 "%{?checkout}%{!?checkout:.}/LICENSE" %{buildroot}%{_datadir}/licenses/cordon/LICENSE

# As is the custom with RPM, installing starts nothing. In an upgrade the old cordond serves until
# the new one starts, and cordon-sessions.service is never restarted.
%post
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	[ "$1" = 1 ] || systemctl try-restart cordond.service || :
fi

# In a chroot, the programs and the sessions are the host's.
%preun
[ "$1" = 0 ] || exit 0
services="cordond.service cordon-bundle.timer cordon-metrics.timer"
if [ / -ef /proc/1/root ]; then
	sessions=$(%{_prefix}/sbin/cordond --sessions) || exit
	if [ -n "$sessions" ] && [ "${CORDON_END_SESSIONS:-}" != 1 ]; then
		echo "cordon: sessions cannot outlive the package, and these are running:" $sessions >&2
		echo "cordon: let them finish ('cordon ps' lists them), or end them by repeating" \
			"the command with CORDON_END_SESSIONS=1 in its environment" >&2
		exit 1
	fi
	# This way the log records their end.
	for session in $sessions; do
		%{_bindir}/cordon kill "$session" >/dev/null 2>&1 || :
	done
	[ ! -d /run/systemd/system ] || systemctl stop $services
	[ "${CORDON_END_SESSIONS:-}" != 1 ] || end=--end-sessions
	# It refuses if a session has started meanwhile.
	if ! %{_prefix}/sbin/cordond --unload ${end:-}; then
		systemctl start cordond.service
		exit 1
	fi
	systemctl kill cordon-sessions.service >/dev/null 2>&1 || :
fi
systemctl --no-reload disable $services >/dev/null 2>&1 || :

%postun
[ ! -d /run/systemd/system ] || systemctl daemon-reload || :

%files
%license %{_datadir}/licenses/cordon
%doc %{_datadir}/doc/cordon
%{_bindir}/cordon
%{_prefix}/sbin/cordond
%{_prefix}/libexec/cordon
%{units}/cordon*
%{_datadir}/cordon
%{_datadir}/bash-completion/completions/cordon
%{_datadir}/zsh/site-functions/_cordon
%{_mandir}/man?/cordon*
%dir %{_sysconfdir}/cordon
%dir %{_sysconfdir}/cordon/keys
%dir /var/lib/cordon
