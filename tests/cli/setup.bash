# A scratch machine for cordon setup. Its /proc and /sys are plain files, its tools are stand-ins,
# and bubblewrap hides the host's. It starts as Ubuntu does: the kernel's own list lacks bpf.
# shellcheck disable=SC2016 # The stand-ins expand what is in single quotes.
bats_require_minimum_version 1.5.0

BUILTIN=landlock,lockdown,yama,integrity,apparmor,selinux,tomoyo
EFI_GUID=4a67b082-0a4c-41cf-b6c7-440b29bb8c4f

setup() {
	local tool

	mkdir "$BATS_TEST_TMPDIR/root"
	cd "$BATS_TEST_TMPDIR/root" || return
	mkdir -p boot etc/default proc/{self,sys/kernel} run/systemd/system sys/kernel/{btf,security} \
		sys/firmware/efi/efivars usr/{bin,sbin} var/lib
	ln -s usr/{bin,lib,lib64} .
	for tool in cat grep gzip sed sh tr zgrep; do
		ln -s /host/$tool usr/bin
	done
	: >sys/kernel/btf/vmlinux
	echo '1 0 0:1 / /sys/fs/cgroup rw - cgroup2 none rw' >proc/self/mountinfo
	echo 6.8.0-test >proc/sys/kernel/osrelease
	echo 'root=/dev/a ro' >proc/cmdline
	echo lockdown,capability,landlock,yama,apparmor >sys/kernel/security/lsm
	printf '%s\n' CONFIG_BPF_LSM=y "CONFIG_LSM=\"$BUILTIN\"" >boot/config-6.8.0-test
	echo disabled >etc/UnitFileState
	echo inactive >run/ActiveState
	tool systemctl <<-'END'
		case $* in
		show*UnitFileState*) cat /etc/UnitFileState ;;
		show*ActiveState*) cat /run/ActiveState ;;
		*able*) [ ! -e /run/refuse ] && echo "${2}d" >/etc/UnitFileState ;;
		start*) echo active >/run/ActiveState ;;
		esac
	END
}

# tool NAME <SCRIPT
tool() {
	{ echo '#!/bin/sh -e' && cat; } >"usr/sbin/$1"
	chmod +x "usr/sbin/$1"
}

# inside COMMAND...: as root, or as the user USER_ID. The folder READ_ONLY cannot be written.
inside() {
	bwrap --unshare-all --uid "${USER_ID:-0}" --bind . / --dev /dev --ro-bind /usr/bin /host \
		--ro-bind /usr/lib /usr/lib --ro-bind-try /usr/lib64 /usr/lib64 \
		${READ_ONLY:+--ro-bind ".$READ_ONLY" "$READ_ONLY"} \
		--ro-bind "$(command -v cordon)" /usr/bin/cordon --setenv PATH /usr/sbin:/usr/bin "$@"
}

set_up() {
	inside cordon setup --yes "$@"
}

# Prints every setting, with its mode.
settings() {
	find boot etc ! -type d -printf '%p %y %m\n' | sort
	grep -ra '' boot etc | cat -v | sort
}

# answer TEXT: runs setup on a terminal. The command MEANWHILE runs while it asks.
answer() {
	export -f inside
	python3 -c '
import os, pty, sys
pid, fd = pty.fork()
if not pid:
    os.execlp("bash", "bash", "-c", "inside cordon setup")
seen = b""
while b"[y/N]" not in seen:
    seen += os.read(fd, 4096)
os.system(os.environ.get("MEANWHILE", ":"))
os.write(fd, sys.argv[1].encode() + b"\n")
try:
    while data := os.read(fd, 4096):
        seen += data
except OSError:
    pass
print(seen.decode())
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))' "$1"
}

# with_grub drop-ins|plain [OPTIONS]
with_grub() {
	local files=/etc/default/grub

	[[ $1 == plain ]] || files+=' /etc/default/grub.d/*.cfg'
	mkdir -p boot/grub
	echo 'BOOT_IMAGE=/vmlinuz root=/dev/a ro' >proc/cmdline
	printf '%s\n' 'GRUB_CMDLINE_LINUX_DEFAULT="quiet"' "GRUB_CMDLINE_LINUX='${2:-}'" >etc/default/grub
	tool grub-mkconfig <<-END
		for file in $files; do [ ! -e "\$file" ] || . "\$file"; done
		echo '# automatically generated' >"\$2"
		[ ! -e /run/break ] || . /run/break
		echo '### BEGIN /etc/grub.d/10_linux ###' >>"\$2"
		echo "  linux /vmlinuz \$GRUB_CMDLINE_LINUX \$GRUB_CMDLINE_LINUX_DEFAULT" >>"\$2"
	END
	make_menu
}

make_menu() {
	inside grub-mkconfig -o /boot/grub/grub.cfg
}

# Prints the last lsm= of GRUB's entry.
menu_option() {
	grep -oE 'lsm=[^ ]*' boot/grub/grub.cfg | tail -n 1
}

# with_loader NAME
with_loader() {
	{ printf '\6\0\0\0' && printf %s "$1" | iconv -t UTF-16LE; } >sys/firmware/efi/efivars/LoaderInfo-$EFI_GUID
}

with_systemd_boot() {
	with_loader 'systemd-boot 252'
	mkdir -p boot/loader/entries etc/kernel
	echo 0123 >etc/machine-id
}

# entry NAME OPTIONS
entry() {
	printf '%s\n' 'title Linux' 'linux /vmlinuz' "options $2" >"boot/loader/entries/$1.conf"
}

# with_grubby OPTIONS...: one entry for each. An update of ALL is noted in /run/all.
with_grubby() {
	local index=0 options

	echo 'BOOT_IMAGE=(hd0,gpt2)/vmlinuz root=/dev/a ro' >proc/cmdline
	for options; do
		echo "$options" >boot/args$index
		index=$((index + 1))
	done
	tool grubby <<-'END'
		for file in /boot/args*; do
			index=${file#*args}
			case $1 in
			--info=ALL) printf 'index=%s\nargs="%s"\nid="id%s"\n' $index "$(cat $file)" $index ;;
			--update-kernel=ALL | --update-kernel=$index)
				[ $1 != --update-kernel=ALL ] || echo "$2" >/run/all
				case $2 in --args=*) new=" ${2#*=}" ;; *) new= ;; esac
				case $index$new in 1*bpf) [ ! -e /run/break ] || . /run/break ;; esac
				echo "$(sed 's/ lsm=[^ ]*//g' $file)$new" >$file ;;
			esac
		done
	END
}
