#!/usr/bin/env bats
# cordon setup with real boot loaders. The cases run on the host, and each boots one guest's disk
# several times.

HERE=$BATS_TEST_DIRNAME

setup_file() {
	IMAGES=$("$HERE/disk")
	export IMAGES STAGE=${BUILD:-$HERE/../../build}/stage
	STAGE=$(realpath "$STAGE")
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp --sparse=always "$IMAGES"/{disk,OVMF_VARS.fd} .
	firmware=()
}

# boot [QEMU OPTION]... <JOB: starts the machine, which runs the job and then reboots. QEMU ends there.
boot() {
	local accel=tcg

	[[ ${KVM:-0} == 0 ]] || accel=kvm
	{ cat "$HERE/guest.bash" - && echo 'echo "job: passed"'; } >job
	tar -cf payload --owner=0 --group=0 --mode=go+rX,go-w job -C "$STAGE" usr/local
	timeout --foreground 900 qemu-system-x86_64 -nodefaults -no-user-config -no-reboot -display none \
		-nic none -accel $accel -cpu qemu64,+rdrand -m 2G "${firmware[@]}" "$@" \
		-drive if=virtio,format=raw,cache=unsafe,file=disk -drive if=virtio,format=raw,file=payload \
		-serial file:console -serial file:output 3>&- || true
	cat output
	grep -q '^job: passed' output || { tail -n 30 console && false; }
}

# QEMU starts the kernel itself, since the disk has no boot loader yet.
first_boot() {
	boot -kernel "$IMAGES/kernel" -initrd "$IMAGES/initrd" \
		-append 'root=LABEL=root console=ttyS0 quiet panic=-1 norandmaps mitigations=off cryptomgr.notests lsm=integrity'
}

@test "GRUB: setup adds bpf to the user's list, the first login is managed, and undo takes it back" {
	first_boot <<-'END'
		install_cordon
		printf '%s\n' GRUB_TIMEOUT=0 GRUB_TERMINAL=console "GRUB_CMDLINE_LINUX='$FAST $OWN_LSM'" >/etc/default/grub
		grub-install --target=i386-pc /dev/vda
		update-grub
		fails cordon setup --dry-run
		grep -q 'whatever boots this machine' out
	END
	boot <<-'END'
		active | tee /root/before
		[[ $(active) == *apparmor* && $(active) != *bpf* ]]
		login_is_free
		fails cordon doctor
		grep -q "run 'sudo cordon setup'" out

		printf '#!/bin/sh\nexit 1\n' | install /dev/stdin /etc/grub.d/42_broken
		cp /boot/grub/grub.cfg /root
		fails cordon setup --yes
		cmp /boot/grub/grub.cfg /root/grub.cfg
		[[ ! -e /etc/default/grub.d/zz-cordon-setup.cfg ]]
		rm /etc/grub.d/42_broken

		cordon setup --yes | tee out
		grep -q 'A reboot is due' out
		cordon setup --json | grep '"changed":false,"reboot":true'
	END
	boot <<-'END'
		login_is_managed
		[[ $(active) == "$(</root/before),bpf" ]]
		cordon setup | grep 'This machine is ready'
		cordon setup --undo --yes
		cmp /boot/grub/grub.cfg /root/grub.cfg
	END
	boot <<-'END'
		[[ $(active) == "$(</root/before)" && $(systemctl show --value -p UnitFileState cordond) == disabled ]]
		login_is_free

		# As on Ubuntu, the kernel's own list is to lack bpf. The user has chosen a module with security=.
		sed -i '/^CONFIG_LSM=/s/,bpf//' /boot/config-*
		sed -i "s/$OWN_LSM/security=tomoyo/" /etc/default/grub
		# This GRUB is to read no drop-ins, as the upstream one.
		sed -i 's,default/grub.d,nowhere,' /usr/sbin/grub-mkconfig
		rm /usr/sbin/update-grub
		cordon setup --yes
		grep -q 'BEGIN cordon setup' /etc/default/grub
		systemctl disable cordond
	END
	boot <<-'END'
		grep 'security=tomoyo lsm=' /proc/cmdline
		[[ $(active) == lockdown,capability,landlock,yama,tomoyo,bpf ]]
	END
}

@test "systemd-boot: setup adds bpf, also for a later kernel, and undo takes it back" {
	firmware=(-drive "if=pflash,format=raw,readonly=on,file=${IMAGES//,/,,}/OVMF_CODE.fd"
		-drive 'if=pflash,format=raw,file=OVMF_VARS.fd')
	first_boot <<-'END'
		install_cordon
		mkfs.vfat -F 32 /dev/vda2
		mkdir /efi
		echo '/dev/vda2 /efi vfat umask=077 0 0' >>/etc/fstab
		mount /efi
		echo "root=LABEL=root $FAST $OWN_LSM" >/etc/kernel/cmdline
		bootctl install
		kernel-install add "$(uname -r)" /boot/vmlinuz-* /boot/initrd.img-*
	END
	boot <<-'END'
		active | tee /root/before
		[[ $(active) == *apparmor* && $(active) != *bpf* ]]
		cat /etc/kernel/cmdline /efi/loader/entries/* >/root/settings
		cordon setup --yes | tee out
		grep -q 'A reboot is due' out
	END
	boot <<-'END'
		login_is_managed
		[[ $(active) == "$(</root/before),bpf" ]]
		kernel-install add 9.9 /boot/vmlinuz-* /boot/initrd.img-*
		grep "$OWN_LSM,bpf" /efi/loader/entries/*-9.9.conf
		cordon setup --undo --yes
		cat /etc/kernel/cmdline /efi/loader/entries/*cloud* | cmp - /root/settings
	END
	boot <<-'END'
		grep -F 9.9 /proc/cmdline
		[[ $(active) == "$(</root/before)" ]]
		login_is_free
	END
}
