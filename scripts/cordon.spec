# scripts/make-rpm defines "checkout", and so packages a finished build. Without that, this builds
# from an archive of the source.
%{!?cordon_version:%global cordon_version 0.1.0}
%global make_options %{?checkout:-C "%{checkout}" BUILD="%{checkout_build}"}
%global source_root %{?checkout}%{!?checkout:.}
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
install -D -m 644 "%{source_root}/LICENSE" %{buildroot}%{_datadir}/licenses/cordon/LICENSE
for script in pre preun; do
	"%{source_root}/scripts/package-script" "%{source_root}/scripts/rpm/$script" >$script
done

%pre -f pre

%post
# As is the custom with RPM, installing starts nothing. In an upgrade the old cordond serves until
# the new one starts, and cordon-sessions.service is never restarted.
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	[ "$1" = 1 ] || systemctl try-restart cordond.service || :
fi

%preun -f preun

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
